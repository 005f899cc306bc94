"""Examples that got no answer, or no rating, count against a run. Leaving them out would raise its scores."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...datasets.examples import sample_ids
from ...metrics import Metric
from ...metrics.judged import COVERAGE, Judged
from ...metrics.stats.statistics import Statistics
from ..store.judgements import Judgement
from ..tasks.base import StoredRun


def add_ratings(run: StoredRun, judgements: Mapping[str, Judgement]) -> None:
    """Put the judge's scores in the run's lines.

    An example of its sample that has none gets the lowest, and lowers the score's coverage.
    """
    for name, judgement in judgements.items():
        sample = sample_ids((label["dialogue"] for label in run.labels), judgement.limit)
        for label, line in zip(run.labels, run.lines, strict=True):
            if label["dialogue"] in sample:
                ratings = line.setdefault("judged", {})
                ratings[name] = judgement.scores.get(label["id"], judgement.lowest_score)
                ratings[name + COVERAGE] = float(label["id"] in judgement.scores)


def with_worst_for_unanswered(statistics: Statistics, metric: Metric, cases: Sequence[Any]) -> Statistics:
    """In a mean, an unanswered example gets the metric's worst value or, where it has none, the run's worst.

    Its prediction is empty, which would be right where the label is empty too, and which a plug-in may like. A judge
    has already given it the lowest rating.
    """
    if statistics.formula != "mean" or not metric.is_score or isinstance(metric, Judged):
        return statistics
    unanswered = np.array([bool(case.usage and case.usage.get("unanswered")) for case in cases])
    if not unanswered.any():
        return statistics
    worst = metric.bounds[0] if metric.better == "higher" else metric.bounds[1]
    if not math.isfinite(worst):
        worst = (np.nanmin if metric.better == "higher" else np.nanmax)(statistics.of_each())
    rows = statistics.rows.copy()
    weights = np.where(rows[unanswered, 1] > 0, rows[unanswered, 1], 1)
    rows[unanswered] = np.stack([worst * weights, weights], axis=1)
    return Statistics.of("mean", rows)
