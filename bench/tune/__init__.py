"""`bench tune`: searches for settings on validation data, and runs the winner."""
