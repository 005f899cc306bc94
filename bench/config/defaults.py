"""Defaults that `bench --help` shows, apart from the code that takes time to import."""

from pathlib import Path

DEFAULT_OUT = Path("results/runs")
