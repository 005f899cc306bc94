"""Tables as LaTeX, sized for a two-column page."""
