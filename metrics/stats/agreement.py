"""Agreement between raters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.libraries import require_library
from .inference import ALPHA
from .statistics import Array, numbered

_RESAMPLES = 2000


class Correlation(NamedTuple):
    """`value` is None where one side is constant. `interval` is None for one group, or where resamples lack a value."""

    value: float | None
    interval: tuple[float, float] | None


def fleiss_kappa(ratings: Sequence[Sequence[int]]) -> float | None:
    """Fleiss (1971), from a row of ratings for each thing rated. None for one rater, or if all ratings are equal."""
    if not ratings or len(ratings[0]) < 2 or len({rating for row in ratings for rating in row}) < 2:
        return None
    require_library("statsmodels", "The agreement of several raters")
    from statsmodels.stats import inter_rater

    return float(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(ratings)[0]))


def correlations(
    people: Sequence[float], judge: Sequence[float], baseline: Sequence[float], groups: Sequence[str]
) -> tuple[Correlation, Correlation, Correlation]:
    """Spearman's correlation of the judge with people, that of the baseline, and the first less the second.

    The 95% intervals are bootstrap percentiles. Whole `groups` are drawn, since a conversation's turns are alike.
    """
    columns, numbers = np.array([people, judge, baseline], dtype=float), numbered(groups)
    members = [np.flatnonzero(numbers == group) for group in range(numbers.max() + 1)]
    draws = np.random.default_rng(0).integers(len(members), size=(_RESAMPLES, len(members)))
    resampled = np.array([_spearman(columns[:, np.concatenate([members[group] for group in draw])]) for draw in draws])
    first, second, gap = (
        _correlation(value, column if len(members) > 1 else np.array([np.nan]))
        for value, column in zip(_spearman(columns), resampled.T, strict=True)
    )
    return first, second, gap


def _spearman(columns: Array) -> Array:
    """[3]: the first row's correlation with each of the other two, and the difference. NaN for a constant row."""
    from scipy.stats import rankdata

    ranks = rankdata(columns, axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(ranks, axis=1)
    with np.errstate(invalid="ignore"):
        judge, baseline = ranks[1:] @ ranks[0] / (lengths[1:] * lengths[0])
    return np.array([judge, baseline, judge - baseline])


def _correlation(value: float, resampled: Array) -> Correlation:
    if np.isnan(value):
        return Correlation(None, None)
    if np.isnan(resampled).mean() > ALPHA / 2:
        return Correlation(float(value), None)
    low, high = np.nanquantile(resampled, [ALPHA / 2, 1 - ALPHA / 2])
    return Correlation(float(value), (float(low), float(high)))
