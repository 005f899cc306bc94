"""`recommend`: rank the catalogue at each turn that mentions an item."""
