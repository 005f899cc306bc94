"""The metrics of `extract`."""
