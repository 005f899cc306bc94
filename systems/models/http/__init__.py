"""`http`: a running service as a system."""
