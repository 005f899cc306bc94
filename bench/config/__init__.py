"""The commands' options. Each is declared once, and read from flags, config files and calls."""
