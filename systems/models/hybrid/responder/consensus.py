"""Minimum Bayes risk choice (Kumar and Byrne 2004): the reply that agrees most with the other likely ones."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..terms import Vocabulary
from .features import words


class Consensus:
    def __init__(self, replies: Sequence[str]) -> None:
        bags = [[*words(reply), *map(" ".join, pairwise(words(reply)))] for reply in replies]
        self._ngrams = Vocabulary(bags, 1).matrix(bags)

    def agreement(self, voters: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each voter's F1 in words and word pairs with the others, summed by `weights`."""
        ngrams = self._ngrams[voters]
        shared = (ngrams @ ngrams.T).toarray()
        sizes = shared.diagonal().clip(min=1)
        np.fill_diagonal(shared, 0)
        return np.asarray(2 * shared / (sizes[:, None] + sizes) @ weights)
