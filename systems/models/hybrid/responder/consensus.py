"""Minimum Bayes risk choice (Kumar and Byrne 2004): how far a reply agrees with all the likely ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..terms import Vocabulary
from .features import words

_RECALL_WEIGHT = 2
"""β² of the F-measure. At 1 the chosen replies are a good deal shorter than people's."""


def _ngrams(text: str) -> list[str]:
    """The words and word pairs. Repeats are numbered, so that each can be matched only once."""
    counts = Counter([*words(text), *map(" ".join, pairwise(words(text)))])
    return [f"{ngram} {repeat}" if repeat else ngram for ngram, count in counts.items() for repeat in range(count)]


class Consensus:
    def __init__(self, replies: Sequence[str]) -> None:
        bags = list(map(_ngrams, replies))
        self._ngrams = Vocabulary(bags, 1).matrix(bags)
        self._sizes = self._ngrams.sum(1).clip(min=1)

    def agreement(self, candidates: np.ndarray, voters: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each candidate's F-measure in n-grams against each voter, summed by the voters' `weights`."""
        shared = (self._ngrams[voters] @ self._ngrams[candidates].T).toarray()
        sizes = _RECALL_WEIGHT * self._sizes[voters, None] + self._sizes[candidates]
        return np.asarray(weights @ ((1 + _RECALL_WEIGHT) * shared / sizes))
