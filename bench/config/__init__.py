"""Options from flags, config files and calls."""
