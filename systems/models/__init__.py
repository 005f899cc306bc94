"""The built-in systems. None imports another: what they share is in the toolkits."""
