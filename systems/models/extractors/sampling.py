"""Samples sets of filters that a customer could ask for."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import TypeVar

from ....datasets import Filter, FilterKey, FilterSpace, Item
from ....datasets.filters import grouped
from ....datasets.values import EXCLUDES, is_allowed, normal_filters

T = TypeVar("T")
W = TypeVar("W", int, float)

_DRAWS_WITHOUT_A_NEW_SET = 200


class FilterSampler:
    """Values follow the frequencies of their pairs in the catalogue, so no two that never occur together are drawn.

    The labels give what the catalogue cannot: how many keys a customer names, which ones, with how many values,
    and the values of keys that no item has, such as a day of arrival.
    """

    def __init__(self, space: FilterSpace, catalogue: Sequence[Item], labels: Sequence[Sequence[Filter]]) -> None:
        self._keys = space.by_name
        items = [normal_filters(item.attributes, self._keys) for item in catalogue]
        self._pairs = Counter(pair for attributes in items for pair in permutations(attributes, 2))
        self._stock = Counter(pair for attributes in items for pair in attributes)
        asked = Counter(Filter(pair.key, pair.value) for label in labels for pair in label)
        by_key = [grouped(label) for label in labels]
        self._sizes = [len(label) for label in by_key if label] or [1]
        self._widths = {name: [1, *(len(label[name]) for label in by_key if name in label)] for name in self._keys}
        self._values = {key.name: self._weights(key, asked) for key in space.keys}

    def _weights(self, key: FilterKey, asked: Counter[Filter]) -> dict[Filter, float]:
        """Customers ask for bounds where items have numbers. They rule values out as often as the labels do."""
        stocked, labelled = _of(key.name, self._stock), _of(key.name, asked)
        if key.type == "number":
            bounds = [Filter(key.name, sign + pair.value) for pair in stocked for sign in ("<=", ">=")]
            valid = normal_filters((pair for pair in bounds if is_allowed(pair.value, key)), self._keys)
            return {**dict.fromkeys(valid, 1 / max(len(valid), 1)), **labelled}
        weights: dict[Filter, float] = {**(stocked or labelled or {Filter(key.name, v): 1 for v in key.values})}
        scale = sum(weights.values()) / max(sum(labelled.values()), 1)
        return weights | {pair: scale * count for pair, count in labelled.items() if pair.value.startswith(EXCLUDES)}

    def distinct(self, rng: random.Random) -> Iterator[tuple[Filter, ...]]:
        """Yield each set of filters once, until new ones are too rare."""
        seen: set[tuple[Filter, ...]] = {()}
        misses = 0
        while misses < _DRAWS_WITHOUT_A_NEW_SET:
            drawn = self._draw(rng)
            misses = misses + 1 if drawn in seen else 0
            if not misses:
                seen.add(drawn)
                yield drawn

    def _draw(self, rng: random.Random) -> tuple[Filter, ...]:
        keys = {key: len(widths) for key, widths in self._widths.items()}
        chosen: list[Filter] = []
        for _ in range(min(rng.choice(self._sizes), len(keys))):
            key = _take(keys, rng)
            weights = {pair: count * self._fit(pair, chosen) for pair, count in self._values[key].items()}
            possible = {pair: weight for pair, weight in weights.items() if weight}
            drawn = [_take(possible, rng) for _ in range(min(rng.choice(self._widths[key]), len(possible)))]
            chosen += [pair for pair in drawn if pair.value.startswith(EXCLUDES) == drawn[0].value.startswith(EXCLUDES)]
        return tuple(sorted(normal_filters(chosen, self._keys)))

    def _fit(self, pair: Filter, chosen: Sequence[Filter]) -> float:
        """The product of P(other | pair) in the catalogue, over the filters already chosen."""
        if pair not in self._stock:
            return 1.0
        return math.prod(self._pairs[pair, other] / self._stock[pair] for other in chosen if other in self._stock)


def _of(key: str, counts: Counter[Filter]) -> dict[Filter, int]:
    return {pair: count for pair, count in sorted(counts.items()) if pair.key == key}


def _take(weights: dict[T, W], rng: random.Random) -> T:
    """Draw one entry by its weight, and remove it."""
    (drawn,) = rng.choices(list(weights), list(weights.values()))
    del weights[drawn]
    return drawn
