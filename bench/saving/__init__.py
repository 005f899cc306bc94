"""`bench save`, and the model that `load_model` makes of a saved folder."""
