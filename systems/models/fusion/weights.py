"""Scores an item by its ranks in several lists, with a conditional logit model (McFadden 1974).

For each list an item has two features: log(N / rank), and whether the list has it at all. Items that the dialogue has
already mentioned have weights of their own, since systems differ most in how readily they repeat one.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ....metrics.stats.statistics import Array
from ...base import DEFAULT_DEPTH

_ABSENT_RANK = 2 * DEFAULT_DEPTH
"""The rank that an item counts as having in a list that lacks it."""
_PRIOR_STRENGTH = 2.0
"""How strongly the weights are drawn to equal ones. It matters only with few validation targets."""


class Candidates(NamedTuple):
    items: list[str]
    features: Array
    """[items, 2 × (2 × lists + 1)]: for new items the first half is filled, and for mentioned ones the second."""


Case = tuple[Candidates, Collection[str]]
"""A validation turn's candidates, and its targets."""


def candidates(lists: Sequence[Sequence[str]], mentioned: Collection[str]) -> Candidates:
    """Every item of any list. A miss is a candidate too, so that it takes up a place in the fused list."""
    lists = [ranking[:DEFAULT_DEPTH] for ranking in lists]
    items = list(dict.fromkeys(item for ranking in lists for item in ranking))
    places = {item: place for place, item in enumerate(items)}
    plain = np.zeros((len(items), 2 * len(lists) + 1))
    for number, ranking in enumerate(lists):
        rows = [places[item] for item in ranking]
        plain[rows, number] = np.log(_ABSENT_RANK / np.arange(1, len(ranking) + 1))
        plain[rows, len(lists) + number] = 1
    plain[:, -1] = 1
    repeats = np.array([item in mentioned for item in items], bool)[:, None]
    return Candidates(items, np.hstack([plain * ~repeats, plain * repeats]))


def equal_weights(lists: int) -> Array:
    return np.tile([1 / lists] * lists + [0.0] * (lists + 1), 2)


def fitted_weights(cases: Sequence[Case], lists: int) -> Array:
    """The weights under which the targets are likeliest. A target that no list has teaches nothing."""
    prior = equal_weights(lists)
    usable = [(pool, targets) for pool, targets in cases if not {*targets}.isdisjoint(pool.items)]
    if not usable:
        return prior
    features = np.vstack([pool.features for pool, _ in usable])
    is_target = np.array([item in targets for pool, targets in usable for item in pool.items], float)
    sizes = [len(pool.items) for pool, _ in usable]
    starts = np.cumsum([0, *sizes[:-1]])
    targets = np.add.reduceat(is_target, starts)

    def loss(weights: Array) -> tuple[float, Array]:
        scores = features @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        totals = np.add.reduceat(np.exp(scores), starts)
        expected = np.exp(scores) * np.repeat(targets / totals, sizes)
        value = targets @ np.log(totals) - is_target @ scores + _PRIOR_STRENGTH / 2 * np.square(weights - prior).sum()
        return float(value), (expected - is_target) @ features + _PRIOR_STRENGTH * (weights - prior)

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)


def fused(pool: Candidates, weights: Array) -> list[str]:
    """The items, best first. In a tie, the one that an earlier list has comes first."""
    return [pool.items[place] for place in np.argsort(-(pool.features @ weights).round(9), kind="stable")]
