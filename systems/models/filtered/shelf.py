"""The catalogue, arranged to find the items that meet a customer's filters."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ....datasets import Filter, TrainingData
from ....datasets.examples import by_popularity
from ....datasets.filters import grouped
from ....datasets.values import is_allowed, normal_filters
from ....metrics.filters.fit import meets, wishes_of

_REMEMBERED_FILTERS = 512


class Shelf:
    """Each distinct value of an attribute is held against a filter once, however many items have it."""

    def __init__(self, data: TrainingData) -> None:
        self._keys = data.space.by_name
        self._ids = by_popularity(data)
        self._places = {id: place for place, id in enumerate(self._ids)}
        attributes = {item.id: grouped(item.attributes) for item in data.catalogue}
        self._columns: dict[str, tuple[list[tuple[str, ...]], NDArray[np.intp]]] = {}
        """For each key that some item has: the distinct values, and the number of each item's."""
        for name in self._keys:
            numbers: dict[tuple[str, ...], int] = {}
            column = [numbers.setdefault(tuple(attributes[id].get(name, ())), len(numbers)) for id in self._ids]
            if any(numbers):
                self._columns[name] = list(numbers), np.array(column)
        self._meeting = lru_cache(_REMEMBERED_FILTERS)(self._items_meeting)

    def usable(self, filters: Iterable[Filter]) -> list[Filter]:
        """Without the filters on a key that no item has, and those whose value the key cannot have."""
        normal = normal_filters(filters, self._keys)
        return [pair for pair in normal if pair.key in self._columns and is_allowed(pair.value, self._keys[pair.key])]

    def fitting_first(self, ranking: Sequence[str], filters: Sequence[Filter], depth: int) -> list[str]:
        """The ranking's items that meet all the usable `filters`, any others that do by popularity, and the rest."""
        if not filters:
            return list(ranking[:depth])
        fits = np.logical_and.reduce([self._meeting(name, wishes) for name, wishes in wishes_of(filters).items()])
        ranked = [id for id in ranking if id in self._places and fits[self._places[id]]][:depth]
        popular = [self._ids[place] for place in np.flatnonzero(fits)[:depth]]
        first = dict.fromkeys([*ranked, *popular])
        return [*first, *(id for id in ranking[: 2 * depth] if id not in first)][:depth]

    def _items_meeting(self, name: str, wishes: tuple[str, ...]) -> NDArray[np.bool_]:
        values, column = self._columns[name]
        return np.array([meets(attribute, wishes, self._keys[name]) for attribute in values])[column]
