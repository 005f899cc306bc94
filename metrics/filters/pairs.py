"""Exact match, micro F1 and filter edit distance, as in PEARL (Malik et al. 2024), with micro precision and recall.

TP counts the matched (key, value) pairs, FP the predicted ones left over, and FN the label's. So a wrong value is one
FP and one FN.
"""

import math
from collections.abc import Sequence
from typing import ClassVar

from ..base import Metric
from ..cases import FilterCase
from ..stats.statistics import Statistics


def edits(case: FilterCase) -> int:
    """The additions and deletions that would turn the prediction into the label."""
    return len(case.predicted) + len(case.wanted) - 2 * case.matches


class _PairMetric(Metric):
    task = "extract"
    bounds: ClassVar[tuple[float, float]] = (0, 1)


class ExactMatch(_PairMetric):
    """The share of dialogues with FP = FN = 0. An empty prediction matches an empty label."""

    name, heading = "em", "EM"

    def measure(self, case: FilterCase) -> float:
        return edits(case) == 0


class F1(_PairMetric):
    """2·TP / (2·TP + FP + FN), over all dialogues' pairs. It is 1 when there is no pair at all."""

    name, heading = "f1", "F1"

    def statistics(self, cases: Sequence[FilterCase]) -> Statistics:
        """A row is TP, FP and FN."""
        rows = [(case.matches, len(case.predicted) - case.matches, len(case.wanted) - case.matches) for case in cases]
        return Statistics.of("f1", rows)


class EditDistance(_PairMetric):
    """The mean of FP + FN over dialogues."""

    name, heading = "fed", "FED"
    better = "lower"
    bounds = (0, math.inf)

    def measure(self, case: FilterCase) -> float:
        return edits(case)


class FilterPrecision(_PairMetric):
    """TP / (TP + FP), over all dialogues' pairs. It is blank when nothing was predicted."""

    name, heading = "precision", "Precision"

    def measure(self, case: FilterCase) -> tuple[int, int]:
        return case.matches, len(case.predicted)


class FilterRecall(_PairMetric):
    """TP / (TP + FN), over all dialogues' pairs. It is blank when no label has a pair."""

    name, heading = "recall", "Recall"

    def measure(self, case: FilterCase) -> tuple[int, int]:
        return case.matches, len(case.wanted)
