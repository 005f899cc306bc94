"""Per-example statistics, intervals, significance tests and agreement between raters."""
