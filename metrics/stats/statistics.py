"""A metric's sufficient statistics: counts that add up over examples, and the formula applied to their sum."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Formula = Literal["mean", "distinct", "coverage", "f1", "bleu"] | Callable[[Sequence[float]], float]
"""One of `FORMULAS`, or a plug-in's own."""


def _ratio(totals: Array) -> Array:
    return np.divide(totals[..., 0], totals[..., 1], out=np.zeros(totals.shape[:-1]), where=totals[..., 1] > 0)


def _coverage(totals: Array) -> Array:
    """Distinct items ÷ the catalogue's size. The totals are the items, that size summed over examples, and those."""
    return np.asarray(_ratio(totals) * totals[..., 2])


def _f1(totals: Array) -> Array:
    """2·TP / (2·TP + FP + FN), or 1 where there is no pair at all. The totals are TP, FP and FN."""
    pairs = totals.sum(-1) + totals[..., 0]
    return np.where(pairs > 0, 2 * totals[..., 0] / np.maximum(pairs, 1), 1.0)


def _bleu(totals: Array) -> Array:
    """sacreBLEU's formula and smoothing, for thousands of resamples at once."""
    length, wanted = totals[..., 0], totals[..., 1]
    matches, ngrams = np.split(totals[..., 2:], 2, axis=-1)
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    log_precision = np.log(smoothed / np.maximum(ngrams, 1)).mean(-1)
    log_brevity = np.minimum(1 - wanted / np.maximum(length, 1), 0)
    return np.where(matches.any(-1) & ngrams.all(-1), np.exp(log_precision + log_brevity), 0.0)


FORMULAS: dict[str, Callable[[Array], Array]] = {
    "mean": _ratio,
    "distinct": _ratio,
    "coverage": _coverage,
    "f1": _f1,
    "bleu": _bleu,
}
"""Each formula maps summed rows [..., k] to values [...]."""


def evaluate(formula: Formula, totals: Array) -> Array:
    """The values [...] of summed rows [..., k]. It is NaN where a plug-in's formula has none, as at 0 / 0."""
    if isinstance(formula, str):
        return FORMULAS[formula](totals)

    def value(row: Array) -> float:
        try:
            score = float(formula(row.tolist()))
        except (ArithmeticError, ValueError):
            return math.nan
        return score if math.isfinite(score) else math.nan

    return np.asarray(np.apply_along_axis(value, -1, totals))


@dataclass(frozen=True)
class Statistics:
    formula: Formula
    rows: Array
    """[N, k], a row for each example or each group of them."""
    value: float
    types: Array = field(default_factory=lambda: np.zeros((2, 0), np.int64))
    """For a count of distinct things, which is no sum: [2, M] pairs of a thing's hash and a row that has it."""

    @classmethod
    def of(cls, formula: Formula, rows: ArrayLike, distinct: Sequence[Iterable[Hashable]] = ()) -> "Statistics":
        """`distinct` holds each row's things. The number of distinct ones is added to the sum of the first column."""
        counts, types = np.asarray(rows, dtype=float), _types(distinct)
        return cls(formula, counts, float(evaluate(formula, _totals(counts, types))), types)

    @classmethod
    def mean(cls, values: ArrayLike) -> "Statistics":
        """The mean of one value for each example."""
        column = np.asarray(values, dtype=float)
        return cls.of("mean", np.stack([column, np.ones_like(column)], axis=1))

    def by(self, groups: Array, size: int = 0) -> "Statistics":
        """Sum the rows by group. `groups` numbers each row's group from 0, and there are at least `size`."""
        rows = np.stack([np.bincount(groups, column, size) for column in self.rows.T], axis=1)
        hashes, kinds = np.unique(self.types[0], return_inverse=True)
        pairs = np.unique(kinds * len(rows) + groups[self.types[1]])
        return Statistics(self.formula, rows, self.value, np.stack([hashes[pairs // len(rows)], pairs % len(rows)]))

    def totals(self) -> Array:
        """[k]: what the formula is applied to."""
        return _totals(self.rows, self.types)

    def of_each(self) -> Array:
        """[N]: the value of each row alone. It is NaN for a row that the metric leaves out."""
        totals = self.rows.copy()
        totals[:, 0] += np.bincount(self.types[1], minlength=len(totals))
        values = evaluate(self.formula, totals)
        return np.where(totals[:, 1] > 0, values, np.nan) if self.formula == "mean" else values

    def without_each(self) -> Array:
        """[N]: the value with one row left out. Where the formula then has none, the whole value stands in."""
        removed = self.rows.copy()
        _, first, counts = np.unique(self.types[0], return_index=True, return_counts=True)
        removed[:, 0] += np.bincount(self.types[1, first[counts == 1]], minlength=len(removed))
        return np.nan_to_num(evaluate(self.formula, self.totals() - removed), nan=self.value)


def _totals(rows: Array, types: Array) -> Array:
    totals: Array = rows.sum(0)
    totals[0] += len(np.unique(types[0]))
    return totals


def _types(distinct: Sequence[Iterable[Hashable]]) -> Array:
    sets = [set(things) for things in distinct]
    hashes = {thing: _hash(thing) for thing in set().union(*sets)}
    pairs = [(hashes[thing], row) for row, things in enumerate(sets) for thing in things]
    return np.array(pairs, np.int64).reshape(-1, 2).T


def _hash(thing: Hashable) -> int:
    """The same in every process, as Python's own is not."""
    return int.from_bytes(blake2b(repr(thing).encode(), digest_size=7).digest())


def numbered(names: Iterable[str]) -> Array:
    """A number for each name, counted in the order of first appearance."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)
