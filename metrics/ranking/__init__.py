"""The metrics of `recommend`."""
