"""Keeps secrets out of all that is stored or shown."""
