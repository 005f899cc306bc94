"""Turns and items as bags of terms from one vocabulary, so that a word said can match a word of a title."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Self

from scipy.sparse import csr_array

from ....datasets import Item, TrainingData, Turn
from ....datasets.model import LONGEST_ATTRIBUTE, neighbours
from ...sparse.incidence import incidence

_YEAR_SPANS = (3, 10)
"""An item is tagged with its span of this many years, so that items from about the same time share a tag."""
_FEWEST_ITEMS = 2
"""A tag gets a vector only if this many items have it. A rarer one could only be memorised."""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|\?", text.lower())


def of_turn(turn: Turn) -> list[str]:
    return [*_words(turn.masked), *(f"node {node}" for node in turn.entities)]


def _labels(item: Item, linked: dict[int, list[int]]) -> list[str]:
    year = re.search(r"\((\d{4})\)\s*$", item.title)
    return [
        *_words(item.title),
        *(f"{pair.key} {pair.value}" for pair in item.attributes if len(pair.value) <= LONGEST_ATTRIBUTE),
        *(f"node {node}" for node in linked.get(item.entity, ())),
        *([f"years {size} {int(year[1]) // size}" for size in _YEAR_SPANS] if year else ()),
    ]


class Vocabulary:
    """The terms that at least `least` of the bags hold."""

    def __init__(self, bags: Iterable[Iterable[str]], least: int) -> None:
        counts = Counter(term for bag in bags for term in {*bag})
        self.terms = sorted(term for term in counts if counts[term] >= least)
        self._places = {term: place for place, term in enumerate(self.terms)}

    @classmethod
    def of(cls, terms: Iterable[str]) -> Self:
        return cls([terms], 1)

    def __len__(self) -> int:
        return max(len(self._places), 1)

    def places(self, bag: Iterable[str]) -> list[int]:
        return sorted({self._places[term] for term in bag if term in self._places})

    def matrix(self, bags: Iterable[Iterable[str]]) -> csr_array:
        return incidence([self.places(bag) for bag in bags], len(self))


class Terms:
    def __init__(self, data: TrainingData, spoken: Vocabulary) -> None:
        self.spoken = spoken
        linked = neighbours(data.graph)
        labels = [_labels(item, linked) for item in data.catalogue]
        self.tags = Vocabulary(labels, _FEWEST_ITEMS).matrix(labels)
        """[items, tags]: what an item's vector is summed from, besides its id."""

        described = [
            [*tags, f"node {item.entity}", *(word for pair in item.attributes for word in _words(pair.value))]
            for tags, item in zip(labels, data.catalogue, strict=True)
        ]
        self.shared = Vocabulary(described, 1)
        self.descriptions = self.shared.matrix(described)
        """[items, shared terms]: all that is known of an item."""

    def read(self, turn: Turn) -> tuple[list[int], list[int]]:
        """The turn's terms, as places among the spoken ones and among the shared ones."""
        terms = of_turn(turn)
        return self.spoken.places(terms), self.shared.places(terms)
