"""Holds the dialogues that the baseline lacks against the others, since they have no earlier score of their own."""

from collections.abc import Iterator

import numpy as np

from ...core.errors import listed
from ...core.plurals import counted
from ...metrics.stats.statistics import Array, Formula, evaluate
from ..analysis.results import SystemScores
from .baseline import Expected
from .findings import Metrics
from .overlap import Overlap
from .verdict import Finding

_FAR = 0.2
"""New dialogues do far worse when they lose more than this share of the old ones' score."""
_LEVEL = 0.02
"""For all of a line's scores together: how often dialogues that are like the old ones may do that badly by chance."""
_DRAWS = 4000


def newcomers(expected: Expected, entry: SystemScores, common: Overlap, metrics: Metrics) -> Iterator[Finding]:
    """Relabelled dialogues count as new. Only scores that are better when higher, and that add up, are looked at."""
    old = set(common.ids)
    is_new = np.array([id not in old for id in common.all_ids])
    if not is_new.any():
        return
    scores = {name: entry.statistics(metrics[name]) for name in expected.scores if metrics[name].better == "higher"}
    scores = {name: runs for name, runs in scores.items() if runs and not runs[0].types.size}
    for name, runs in scores.items():
        formula, rows = runs[0].formula, np.mean([run.rows for run in runs], axis=0)
        has_value = rows.any(1)
        if not (has_value & is_new).any() or not (has_value & ~is_new).any():
            continue
        of_new, of_old = (float(evaluate(formula, rows[part].sum(0))) for part in (is_new, ~is_new))
        size = int((has_value & is_new).sum())
        detail = f"{of_new:.4f} in {counted(size, 'dialogue')} that the baseline lacks, and {of_old:.4f} in the others"
        is_far = of_old - of_new > _FAR * abs(of_old)
        what = f"{name} of new dialogues"
        if is_far and _chance(formula, rows[has_value], size, of_new) < _LEVEL / len(scores):
            ids = listed([id for id in common.all_ids if id not in old], 10)
            yield Finding(expected.title, what, "failed", f"{detail}. They are {ids}. To accept that, use --update.")
        else:
            excuse = ". They are too few to tell that from chance" if is_far else ""
            yield Finding(expected.title, what, "passed", detail + excuse, fell=is_far)


def _chance(formula: Formula, rows: Array, size: int, score: float) -> float:
    """How often `size` dialogues, drawn from all of them, score this or less."""
    rng = np.random.default_rng(0)
    totals = np.array([rows[rng.choice(len(rows), size, replace=False)].sum(0) for _ in range(_DRAWS)])
    return float(np.mean(evaluate(formula, totals) <= score + 1e-9))
