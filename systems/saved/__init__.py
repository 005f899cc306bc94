"""Saved systems: a folder from which any system is restored without its dataset, its cache or any training.

Restoring calls the system's own `fit`, with a cache that gives back what the folder holds and builds nothing. So no
system has code for saving.
"""
