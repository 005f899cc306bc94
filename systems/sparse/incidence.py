"""Rows of places as a sparse matrix."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array


def incidence(rows: Sequence[Sequence[int]], width: int) -> csr_array:
    """[rows, width], with 1 at each row's places."""
    places = np.fromiter((place for row in rows for place in row), np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(places), np.float32), places, starts), shape=(len(rows), width))
