"""The metrics of `respond`."""
