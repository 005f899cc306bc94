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
_EXACT_IN_SINGLE_PRECISION, _MOST_IN_A_BYTE = 2**24, 255
"""Whole numbers up to these add up exactly in the smaller type, which is several times as quick."""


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
    types = _Types(a, b)
    moves = np.column_stack([b.rows - a.rows, types.only_in_b - types.only_in_a])
    if (moves % 1 == 0).all() and np.abs(moves).sum(0).max() < _EXACT_IN_SINGLE_PRECISION:
        moves = moves.astype(np.float32)
    gaps = []
    at_once = min(max(_MOST_SWAPS_AT_ONCE // len(moves), 64), _MOST_TRIALS_AT_ONCE)
    for swaps in np.array_split(_swaps(len(moves), TRIALS), TRIALS // at_once, axis=1):
        sums = (_bits(swaps).T.astype(moves.dtype) @ moves).astype(float)  # [trials, D] by [D, k + 1]
        first, second = a.rows.sum(0) + sums[:, :-1], b.rows.sum(0) - sums[:, :-1]
        if a.types.size or b.types.size:
            first[:, 0] += types.only_in_a.sum() + sums[:, -1] + types.count_repeated(swaps)
            second[:, 0] += types.only_in_b.sum() - sums[:, -1] + types.count_repeated(~swaps)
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
        self.only_in_a, self.only_in_b = np.split(np.bincount(sources[once], minlength=2 * size), 2)
        self._sources = sources[~once][np.argsort(kinds[~once])]
        self._starts = np.cumsum(counts[counts > 1]) - counts[counts > 1]

    def count_repeated(self, swaps: Array) -> Array | int:
        """For each trial: how many of the things that occur more than once are in a's side after the swaps."""
        if not len(self._starts):
            return 0
        present = np.bitwise_or.reduceat(np.concatenate([~swaps, swaps])[self._sources], self._starts)
        blocks = np.array_split(present, -(-len(present) // _MOST_IN_A_BYTE))
        return np.asarray(np.sum([_bits(block).sum(0, dtype=np.uint8) for block in blocks], axis=0, dtype=np.int64))


def _bits(words: Array) -> Array:
    return np.unpackbits(np.ascontiguousarray(words, dtype="<u8").view(np.uint8), axis=1)
