"""`bench study`: makes what a config describes, which is the files for a paper or rows of a summary."""
