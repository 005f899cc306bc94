"""Bounds that both the metrics and the commands' options keep to. Importing the metrics would slow `bench --help`."""

MAX_ROUNDS = 10
"""The most rounds of a simulated talk. Each round has a metric of its own, `success-by-N`."""
