"""Sparse matrices and BM25, for the systems that count and retrieve."""
