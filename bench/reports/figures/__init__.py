"""Figures: what each shows, the colours of systems, and drawing."""
