"""Chooses the training turns that a prompt shows as demonstrations."""

import random
from collections.abc import Sequence

from ....datasets import Example, Query, TrainingData
from ....datasets.examples import TurnTask, recommender_examples
from ....datasets.text import spaced
from ....datasets.titles.keys import words

TURNS = 3
"""How many turns before a demonstration are shown, and searched by."""


class Demonstrations:
    """Chooses among the recommender's turns. Fixed ones are drawn by the seed, and retrieved ones found by BM25."""

    def __init__(self, data: TrainingData, task: TurnTask, count: int, seed: int, *, retrieved: bool) -> None:
        self._examples = recommender_examples(data.train, task)
        self._count = min(count, len(self._examples))
        self._fixed = random.Random(seed).sample(self._examples, self._count)
        self._index = None
        if retrieved:
            from ...sparse.bm25 import BM25

            self._index = BM25([_terms(example.query) for example in self._examples])

    def __call__(self, query: Query) -> Sequence[Example]:
        """The closest comes last, next to the question."""
        if self._index is None:
            return self._fixed
        (nearest,) = self._index.nearest([_terms(query)], self._count)
        return [self._examples[place] for place in reversed(nearest)]


def _terms(query: Query) -> list[str]:
    return [word for turn in query.turns[-TURNS:] for word in words(spaced(turn.text))]
