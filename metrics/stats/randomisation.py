"""Paired approximate randomisation (Riezler and Maxwell 2005), for corpus-level metrics.

Each trial swaps the two systems' outputs for a random half of the dialogues. No dialogue is ever drawn twice,
as in a bootstrap, where a repeated one adds n-grams but no new ones and so drags Distinct down.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .statistics import Array, Statistics, evaluate

TRIALS = 10_240
_SEED = 0
_MOST_TRIALS_AT_ONCE = 1024
_MOST_SWAPS_AT_ONCE = 2**23


def p_value(a: Sequence[Statistics], b: Sequence[Statistics]) -> float:
    """The two-sided p-value of the difference between the means over seeds. It is never 0."""
    # With unlike numbers of seeds, runs are paired so that each keeps its weight in its own system's mean.
    slots = len(a) * len(b)
    pairs = Counter((slot // len(b), slot // len(a)) for slot in range(slots))
    observed = sum(weight * (a[i].value - b[j].value) for (i, j), weight in pairs.items())
    trials = sum(weight * _gaps(a[i], b[j]) for (i, j), weight in pairs.items())
    smaller = int(np.sum(np.abs(trials) < abs(observed) - 1e-12))  # a trial with no value counts against the claim
    return (1 + TRIALS - smaller) / (1 + TRIALS)


@lru_cache(maxsize=2)
def _swaps(dialogues: int, trials: int) -> Array:
    """A bit for each dialogue and trial: [D, trials / 64]."""
    return np.random.default_rng(_SEED).integers(2**64, size=(dialogues, trials // 64), dtype=np.uint64)


def _gaps(a: Statistics, b: Statistics) -> Array:
    """[TRIALS]: a's value less b's, after each trial's swaps."""
    moves, types = b.rows - a.rows, _Types(a, b)
    gaps = []
    at_once = min(max(_MOST_SWAPS_AT_ONCE // len(moves), 64), _MOST_TRIALS_AT_ONCE)
    for swaps in np.array_split(_swaps(len(moves), TRIALS), TRIALS // at_once, axis=1):
        swapped = _bits(swaps).T.astype(float)  # [trials, D]
        moved = swapped @ moves
        first, second = a.rows.sum(0) + moved, b.rows.sum(0) - moved
        if a.types.size or b.types.size:
            first[:, 0] += types.count(swaps, swapped)
            second[:, 0] += types.count(~swaps, 1 - swapped)
        gaps.append(evaluate(a.formula, first) - evaluate(a.formula, second))
    return np.concatenate(gaps)


class _Types:
    """Counts the distinct n-grams or items of a mixture of two systems' outputs."""

    def __init__(self, a: Statistics, b: Statistics) -> None:
        size = len(a.rows)
        hashes = np.concatenate([a.types[0], b.types[0]])
        sources = np.concatenate([a.types[1], b.types[1] + size])  # a's dialogues, then b's
        _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        once = counts[kinds] == 1  # most n-grams: these simply add up
        self._only_in_a, self._only_in_b = np.split(np.bincount(sources[once], minlength=2 * size), 2)
        self._sources = sources[~once][np.argsort(kinds[~once])]
        self._starts = np.cumsum(counts[counts > 1]) - counts[counts > 1]

    def count(self, swaps: Array, swapped: Array) -> Array:
        total = self._only_in_a.sum() + swapped @ (self._only_in_b - self._only_in_a)
        if len(self._starts):
            present = np.bitwise_or.reduceat(np.concatenate([~swaps, swaps])[self._sources], self._starts)
            total += _bits(present).sum(0, dtype=np.int32)
        return np.asarray(total)


def _bits(words: Array) -> Array:
    return np.unpackbits(np.ascontiguousarray(words, dtype="<u8").view(np.uint8), axis=1)
