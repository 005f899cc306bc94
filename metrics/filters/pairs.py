"""Exact match, micro F1 and filter edit distance (Malik et al., PEARL), with micro precision and recall.

A wrong value is one false positive and one false negative. `em` is the share of dialogues with neither, and `fed` the
mean of FP + FN. The others are over all dialogues' pairs. `f1` is 2·TP / (2·TP + FP + FN), or 1 when there is no pair
at all. `precision` is TP / (TP + FP) and `recall` is TP / (TP + FN), and each is blank when its divisor is 0.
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


class _OfPairs(Metric):
    task = "extract"
    bounds: ClassVar[tuple[float, float]] = (0, 1)


class ExactMatch(_OfPairs):
    name, heading = "em", "EM"

    def measure(self, case: FilterCase) -> float:
        return edits(case) == 0


class F1(_OfPairs):
    name, heading = "f1", "F1"

    def statistics(self, cases: Sequence[FilterCase]) -> Statistics:
        """A row is TP, FP and FN."""
        rows = [(case.matches, len(case.predicted) - case.matches, len(case.wanted) - case.matches) for case in cases]
        return Statistics.of("f1", rows)


class EditDistance(_OfPairs):
    name, heading = "fed", "FED"
    better = "lower"
    bounds = (0, math.inf)

    def measure(self, case: FilterCase) -> float:
        return edits(case)


class FilterPrecision(_OfPairs):
    name, heading = "precision", "Precision"

    def measure(self, case: FilterCase) -> tuple[int, int]:
        return case.matches, len(case.predicted)


class FilterRecall(_OfPairs):
    name, heading = "recall", "Recall"

    def measure(self, case: FilterCase) -> tuple[int, int]:
        return case.matches, len(case.wanted)
