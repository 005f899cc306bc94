"""Intervals and tests. Statistics come with one row for each dialogue, since its turns are not independent.

Tests over dialogues cover the choice of test dialogues, for the seeds that were run. The test over seeds covers
training noise, on the dialogues that were scored. Neither covers both.
"""

import math
import warnings
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import nctdtrinc, stdtr, stdtrit

from .randomisation import p_value
from .statistics import Array, Statistics

ALPHA = 0.05
POWER = 0.8
_ROUNDING = 1e-12
_SMALLEST_P = 1e-300

Test = Literal["paired t", "paired randomisation", "t over seeds"]


class Estimate(NamedTuple):
    """A mean over seeds, and how far each dialogue pulls it."""

    value: float
    influence: Array
    counted: Array | None = None
    """For each dialogue, whether it has a value. None means that all have."""

    @property
    def size(self) -> int:
        """The number of dialogues that have a value."""
        return len(self.influence) if self.counted is None else int(self.counted.sum())

    @property
    def error(self) -> float:
        """The standard error, clustered by dialogue."""
        size = self.size
        return math.sqrt(size / (size - 1) * float(np.square(self.influence).sum())) if size > 1 else 0.0

    def interval(self) -> tuple[float, float] | None:
        """95%, or None for a single dialogue."""
        if self.size < 2:
            return None
        half = float(stdtrit(self.size - 1, 1 - ALPHA / 2)) * self.error
        return self.value - half, self.value + half


class Difference(NamedTuple):
    value: float
    test: Test
    interval: tuple[float, float] | None = None
    p: float | None = None
    remark: str = ""
    """Why there is no p-value."""
    error: float = 0.0
    """The standard error behind the interval."""
    degrees: float = 0.0
    """The degrees of freedom of the t-test."""

    def detectable(self, comparisons: int) -> float | None:
        """The smallest true difference that would be found with the chance `POWER`, or None if there was no test.

        It assumes that no other of the `comparisons` has an effect, so that Holm's level is `ALPHA` over their number.
        For a corpus-level metric it errs on the large side, as the jackknife's interval does.
        """
        if self.p is None:
            return None
        critical = float(stdtrit(self.degrees, 1 - ALPHA / comparisons / 2))
        return float(nctdtrinc(self.degrees, 1 - POWER, critical)) * self.error  # the noncentral t's shift


def estimate(runs: Sequence[Statistics]) -> Estimate:
    """The mean over seeds and each dialogue's influence on it, from the statistics of each seed's run."""
    counted = np.any([run.rows[:, 1] != 0 for run in runs], axis=0) if runs[0].formula == "mean" else None
    return Estimate(fmean(run.value for run in runs), np.mean([_influence(run) for run in runs], axis=0), counted)


def _influence(run: Statistics) -> Array:
    """For a mean, each dialogue's summed residual; for a corpus-level metric, the jackknife's counterpart."""
    size = len(run.rows)
    if run.formula == "mean":
        return np.asarray((run.rows[:, 0] - run.value * run.rows[:, 1]) / run.rows[:, 1].sum())
    rest = run.without_each()
    return np.asarray((rest.mean() - rest) * (size - 1) / size)


def paired_t(a: Estimate, b: Estimate) -> Difference:
    """The t-test of a less b on the same dialogues, clustered by dialogue."""
    counted = None if a.counted is None or b.counted is None else a.counted | b.counted
    gap = Estimate(a.value - b.value, a.influence - b.influence, counted)
    if gap.size < 2:
        return Difference(gap.value, "paired t", remark="one dialogue: no test")
    if gap.error < _ROUNDING:
        same = abs(gap.value) < _ROUNDING
        remark = "identical scores in every dialogue" if same else "zero variance: the same gap in every dialogue"
        return Difference(gap.value, "paired t", remark=remark)
    degrees = gap.size - 1
    p = 2 * float(stdtr(degrees, -abs(gap.value) / gap.error))
    return Difference(gap.value, "paired t", gap.interval(), max(p, _SMALLEST_P), error=gap.error, degrees=degrees)


def over_dialogues(a: Sequence[Statistics], b: Sequence[Statistics]) -> Difference:
    """The t-test for a mean. For a corpus-level metric, randomisation, with the jackknife's interval."""
    difference = paired_t(estimate(a), estimate(b))
    if a[0].formula == "mean":
        return difference
    return difference._replace(test="paired randomisation", p=None if difference.remark else p_value(a, b))


def over_seeds(a: Sequence[float], b: Sequence[float]) -> Difference:
    """Welch's t-test between two systems' runs."""
    gap = fmean(a) - fmean(b)
    if min(len(a), len(b)) < 2:
        return Difference(gap, "t over seeds", remark="one seed: no test over seeds")
    if max(stdev(a), stdev(b)) < _ROUNDING:
        return Difference(gap, "t over seeds", remark="zero variance: every seed scores the same")
    from scipy.stats import ttest_ind  # takes a second to import

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about a side with no variance
        result = ttest_ind(a, b, equal_var=False)
    low, high = result.confidence_interval(1 - ALPHA)
    p, error = max(float(result.pvalue), _SMALLEST_P), math.hypot(seed_error(a) or 0, seed_error(b) or 0)
    return Difference(gap, "t over seeds", (float(low), float(high)), p, error=error, degrees=float(result.df))


def seed_error(values: Sequence[float]) -> float | None:
    """The standard error over seeds, or None for one seed."""
    return stdev(values) / math.sqrt(len(values)) if len(values) > 1 else None


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values. A comparison that had no test is not counted.

    statsmodels has this too, and the tests compare with it. Importing it would add over a second to every report.
    """
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tested):
        highest = adjusted[place] = min(1.0, max(highest, p * (len(tested) - rank)))
    return adjusted
