"""The catalogue, arranged to find the items that meet a customer's filters."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from ....datasets import Filter, FilterKey, TrainingData
from ....datasets.examples import by_popularity
from ....datasets.filters import grouped
from ....datasets.values import comparable, interval_of, is_allowed, normal_filters, read_value
from ....metrics.filters.fit import meets, wishes_of


class Shelf:
    """Arrays rule out most items at once. Those that are left are held against the filters until enough fit."""

    def __init__(self, data: TrainingData) -> None:
        self._keys = data.space.by_name
        self._ids = by_popularity(data)
        self._places = {id: place for place, id in enumerate(self._ids)}
        attributes = {item.id: grouped(item.attributes) for item in data.catalogue}
        by_key = {name: [tuple(attributes[id].get(name, ())) for id in self._ids] for name in self._keys}
        self._columns = {name: _Column(self._keys[name], cells) for name, cells in by_key.items() if any(cells)}

    def usable(self, filters: Iterable[Filter]) -> list[Filter]:
        """Without the filters on a key that no item has, and those whose value the key cannot have."""
        normal = normal_filters(filters, self._keys)
        return [pair for pair in normal if pair.key in self._columns and is_allowed(pair.value, self._keys[pair.key])]

    def fitting_first(self, ranking: Sequence[str], filters: Sequence[Filter], depth: int) -> list[str]:
        """The ranking's items that meet all the usable `filters`, any others that do by popularity, and the rest."""
        if not filters:
            return list(ranking[:depth])
        asked = [(self._columns[name], wishes) for name, wishes in wishes_of(filters).items()]
        possible = np.logical_and.reduce([column.possible(wishes) for column, wishes in asked])
        ranked = np.array([self._places[id] for id in ranking if id in self._places], dtype=int)
        ranked = ranked[possible[ranked]]
        possible[ranked] = False
        fitting = (
            self._ids[place]
            for place in map(int, chain(ranked, np.flatnonzero(possible)))
            if all(meets(column.cells[place], wishes, column.key) for column, wishes in asked)
        )
        first = dict.fromkeys(islice(fitting, depth))
        return [*first, *(id for id in ranking[: 2 * depth] if id not in first)][:depth]


class _Column:
    """One attribute of all the items."""

    def __init__(self, key: FilterKey, cells: Sequence[tuple[str, ...]]) -> None:
        self.key, self.cells = key, cells
        numbers: dict[str, int] = {}
        pairs = [(place, numbers.setdefault(value, len(numbers))) for place, cell in enumerate(cells) for value in cell]
        self._owners, self._numbers = np.array(pairs).T
        """For each value of each item: the item's place, and the value's among the distinct ones."""
        self._values = [read_value(value, key).text for value in numbers]
        self._stems = list(map(_stem, self._values))
        self._ends = np.array([self._ends_of(value) for value in self._values]) if key.type == "number" else None

    def possible(self, wishes: Sequence[str]) -> NDArray[np.bool_]:
        """For each item, False if it cannot meet the wishes. True does not say that it does."""
        read = (read_value(wish, self.key) for wish in wishes)
        near = [self._near(wish.text) for wish in read if not wish.excluded]
        possible = np.zeros(len(self.cells), dtype=bool)
        possible[self._owners[np.logical_or.reduce(near)[self._numbers]] if near else self._owners] = True
        return possible

    def _near(self, wanted: str) -> NDArray[np.bool_]:
        """For each distinct value, whether it may be the wanted one. Any name may, since names are matched fuzzily."""
        if self._ends is not None:
            low, high = self._ends_of(wanted)
            return np.asarray((self._ends[:, 0] >= low) & (self._ends[:, 1] <= high))
        if self.key.type == "name":
            return np.ones(len(self._values), dtype=bool)
        slips = int(self.key.type == "text")
        return np.asarray(cdist([_stem(wanted)], self._stems, scorer=OSA.distance, score_cutoff=slips)[0] <= slips)

    def _ends_of(self, value: str) -> tuple[float, float]:
        """An open end is infinite. What is no number has ends that no comparison holds for."""
        interval = interval_of(value, self.key)
        if interval is None:
            return math.nan, math.nan
        low, high = interval.low, interval.high
        return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _stem(value: str) -> str:
    """The same for two ways to write one value, such as `4` and `4.0`."""
    return comparable(value).strip("0.,")
