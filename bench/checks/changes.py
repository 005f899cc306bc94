"""How one score has changed since the baseline, in all and in each dialogue."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...metrics import Metric
from ...metrics.stats.noise import Gains
from ...metrics.stats.statistics import Array, Statistics, evaluate
from .stored_scores import Score, pulls_of, rounded


class Change(NamedTuple):
    """On the dialogues that both sides have."""

    before: float
    after: float
    gains: Gains
    is_exact: bool
    """Whether a dialogue that has not changed has no gain. In Distinct or context gain, the others give it one."""


def change_of(
    score: Score, seeds: int, runs: Sequence[Statistics], places: Sequence[int], metric: Metric
) -> Change | None:
    """Set a stored score beside the runs' statistics.

    `seeds` is how many the score was made of, and `places` says where it has each of the runs' dialogues. The result
    is None if the score cannot be had for only some of its dialogues.
    """
    if metric.compares_dialogues and len(places) < score.size:
        return None
    if score.counts:
        return _from_counts(score, seeds, runs, places, metric)
    return _from_pulls(score, runs, places, metric) if len(places) == score.size else None


def _from_counts(score: Score, seeds: int, runs: Sequence[Statistics], places: Sequence[int], metric: Metric) -> Change:
    formula, stored, now = runs[0].formula, score.rows(), np.array([run.rows for run in runs])
    then = stored[:, places]
    now = rounded(now if len(then) == seeds else now.mean(0, keepdims=True))
    usual = then.mean(0)
    totals = usual.sum(0)

    def gains(rows: Array) -> Array:
        """What the baseline's score would gain if one dialogue alone had these counts."""
        moved = evaluate(formula, totals + (rows - usual)) - evaluate(formula, totals)
        return np.asarray(metric.gain(1) * np.nan_to_num(moved))

    if then.shape == stored.shape:
        before, after = score.mean, fmean(run.value for run in runs)
    else:
        before, after = (float(evaluate(formula, rows.sum(1)).mean()) for rows in (then, now))
    return Change(before, after, Gains(gains(then), gains(now)), is_exact=not metric.compares_dialogues)


def _from_pulls(score: Score, runs: Sequence[Statistics], places: Sequence[int], metric: Metric) -> Change:
    after, is_mean = fmean(run.value for run in runs), runs[0].formula == "mean"
    weights = runs[0].rows[:, 1] if is_mean else np.ones(len(places))
    then = score.pulls()[:, places]
    now = pulls_of(runs) + (after - score.mean) * weights / weights.sum()
    if then.any():  # a difference that the baseline's rounding could make is none
        now = np.where(abs(now.mean(0) - then.mean(0)) > score.unit, now, then.mean(0))
    return Change(score.mean, after, Gains(metric.gain(1) * then, metric.gain(1) * now), is_exact=is_mean)
