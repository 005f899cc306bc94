"""Makes all the tables and figures of a study from its config."""
