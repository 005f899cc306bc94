"""`fusion`: one ranking from those of several recommenders, with weights that are fitted on validation data."""
