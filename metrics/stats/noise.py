"""Whether a drop on a fixed test set can be put down to the system's own noise.

The test set is the whole suite here, and not a sample. So a system that always answers alike has no noise, and each of
its drops is real. All gains are signed so that more is better.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from .statistics import Array

DEVIATIONS = 2.75
"""Noise explains a drop of up to this many standard deviations. A system has many scores, and any of them can fail."""
_LASTING_LEVEL = 0.001
"""The binomial test's level. It is strict, since a trained model's dialogues do not change independently."""
_ROUNDING = 1e-12


class Gains(NamedTuple):
    """What each dialogue adds to one score, in each seed's run."""

    before: Array
    """[seeds, dialogues]."""
    after: Array
    """[seeds, dialogues]. The number of seeds may differ from that before."""

    @property
    def changes(self) -> Array:
        """[dialogues]: after less before, as means over the seeds."""
        changes = self.after.mean(0) - self.before.mean(0)
        return np.where(abs(changes) > _ROUNDING, changes, 0)

    @property
    def has_seeds(self) -> bool:
        """Whether the earlier runs show how far the system varies by itself."""
        return len(self.before) > 1

    @property
    def later_seeds_agree(self) -> bool:
        """Whether there are several later runs, and they score the same in every dialogue."""
        return len(self.after) > 1 and bool(np.ptp(self.after, axis=0).max() <= _ROUNDING)


def noise_limit(gains: Gains, noisy_share: float) -> float:
    """The largest drop that noise explains.

    With several earlier seeds, the noise is their spread. The later seeds' spread does not count, so a system that has
    become erratic gains nothing by it.

    With one, noise is as likely to help a dialogue as to harm it, so its variance is twice that of the improvements.
    A score that few dialogues move, such as Recall@1, can lack those by chance. It is taken to have at least
    `noisy_share` of noise in its changes, which `share_of_noise` gives for all of the system's scores together. But
    later seeds that all agree show that there is no noise.
    """
    if not gains.has_seeds:
        if gains.later_seeds_agree:
            return 0.0
        share = max(_share_of_one_score(gains), noisy_share)
        return DEVIATIONS * math.sqrt(share * np.square(gains.changes).sum())
    by_dialogue = gains.before.var(0, ddof=1).sum()
    by_run = gains.before.sum(1).var(ddof=1)  # larger where a seed moves many dialogues together
    return DEVIATIONS * math.sqrt(max(by_dialogue, by_run) * (1 / len(gains.before) + 1 / len(gains.after)))


def share_of_noise(scores: Sequence[Gains]) -> float:
    """The changes' share of noise: from 0, where no dialogue got better, to 1, where as much got better as worse."""
    changed = [np.count_nonzero(gains.changes) for gains in scores]
    shares = [min(_share_of_one_score(gains), 1) for gains in scores]
    return float(np.average(shares, weights=changed)) if any(changed) else 0.0


def _share_of_one_score(gains: Gains) -> float:
    squares = np.square(gains.changes)
    return float(2 * squares[gains.changes > 0].sum() / squares.sum()) if squares.any() else 0.0


def lasting_losses(gains: Gains) -> int:
    """How many dialogues are worse in every later seed than in every earlier one, or 0 if chance explains them.

    A few dialogues that now always fail move a noisy mean too little to be seen in it. By chance, a dialogue's worst
    results all fall on the later side in one of the ways in which its results can be dealt to the two sides.
    """
    earlier, later = len(gains.before), len(gains.after)
    if not gains.has_seeds:
        return 0
    worse = int((gains.after.max(0) < gains.before.min(0) - _ROUNDING).sum())
    better = int((gains.after.min(0) > gains.before.max(0) + _ROUNDING).sum())
    results = np.sort(np.concatenate([gains.before, gains.after]), axis=0)
    separable = int((results[later] - results[later - 1] > _ROUNDING).sum())
    by_chance = bdtrc(worse - 1, separable, 1 / math.comb(earlier + later, later))
    is_lasting = by_chance < _LASTING_LEVEL and worse - better > DEVIATIONS * math.sqrt(2 * better)
    return worse if is_lasting else 0
