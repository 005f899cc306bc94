"""Intra-list diversity: how unlike each other the first k items are.

The distance of two items is Jaccard's: of the (key, value) attributes that either has, the share that only one has.
A list's diversity is the mean distance over its pairs, and the score is the mean over lists. An item with no attribute
is left out, since nothing says what it is like. So is a list with fewer than two items that have some.

A value of more than `LONGEST_ATTRIBUTE` characters, such as a plot, is no attribute here.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ..base import Metric, Unscorable
from ..cases import CatalogueItem, RankingCase
from ..stats.statistics import Array, Statistics, numbered


class IntraListDiversity(Metric):
    task = "recommend"
    name, heading = "diversity", "ILD"
    has_cutoff = True
    bounds = (0, 1)

    def statistics(self, cases: Sequence[RankingCase]) -> Statistics:
        features = _features(cases[0].catalogue)
        rows = []
        for case in cases:
            described = [features[id] for id in case.ranking[: self.k] if id in features]
            rows.append((_mean_distance(described), 1) if len(described) > 1 else (0, 0))
        if not any(count for _, count in rows):
            raise Unscorable("no list has two items with attributes or graph neighbours to compare")
        return Statistics.of("mean", rows)


def _features(catalogue: Mapping[str, CatalogueItem]) -> dict[str, Array]:
    """For each item that has attributes, a number for each of them."""
    if any(item.attributes is None for item in catalogue.values()):
        raise Unscorable("the run is from before items' attributes were stored. Run or score it again to add them")
    pairs = {
        id: {f"{key}={value}" for key, values in item.attributes.items() for value in values}
        for id, item in catalogue.items()
        if item.attributes
    }
    numbers = numbered(pair for of_item in pairs.values() for pair in of_item)
    ends = np.cumsum([len(of_item) for of_item in pairs.values()], dtype=int)
    return dict(zip(pairs, np.split(numbers, ends), strict=False))


def _mean_distance(items: Sequence[Array]) -> float:
    sizes = np.array([len(item) for item in items])
    _, columns = np.unique(np.concatenate(items), return_inverse=True)
    has = np.zeros((len(items), columns.max() + 1), np.float32)
    has[np.repeat(np.arange(len(items)), sizes), columns] = 1
    shared = (has @ has.T).astype(float)
    distances = 1 - shared / (sizes[:, None] + sizes - shared)
    return float(distances.sum() / (len(items) * (len(items) - 1)))
