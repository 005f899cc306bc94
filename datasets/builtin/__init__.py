"""The built-in datasets: their downloads and their loaders."""
