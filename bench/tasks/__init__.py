"""The tasks. Each owns all that is particular to it, so that no other code asks which task it has."""
