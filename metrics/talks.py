"""The metrics of `converse`, after iEvaLM (Wang et al. 2023). Each is a mean over talks."""

import math
from collections.abc import Sequence
from typing import ClassVar

from .base import Metric
from .cases import TalkCase
from .stats.statistics import Statistics


class _TalkMetric(Metric):
    task = "converse"
    bounds: ClassVar[tuple[float, float]] = (0, 1)


class Success(_TalkMetric):
    """The share of talks in which the target was shown, however long the lists were."""

    name, heading = "success", "Success"

    def measure(self, case: TalkCase) -> float:
        return case.success


class SuccessAtK(Success):
    """Success, for a run whose lists had k items. It is blank for another k, which would have led to other talks."""

    has_cutoff = True

    def statistics(self, cases: Sequence[TalkCase]) -> Statistics | None:
        return super().statistics(cases) if cases[0].shown == self.k else None


class SuccessByRound(_TalkMetric):
    """The share of talks in which the target was shown in this round or an earlier one."""

    def __init__(self, round: int) -> None:
        super().__init__()
        self.name, self.heading, self.round = f"success-by-{round}", f"by round {round}", round

    def statistics(self, cases: Sequence[TalkCase]) -> Statistics | None:
        if self.round > cases[0].most_rounds:
            return None
        return Statistics.mean([case.success and len(case.lists) <= self.round for case in cases])


class SuccessWithoutLeak(_TalkMetric):
    """Success among the talks in which the customer did not name the target. It is blank if all of them did."""

    name, heading = "success-without-leak", "without a leak"

    def measure(self, case: TalkCase) -> float | None:
        return None if case.leaked else case.success


class Rounds(_TalkMetric):
    """The mean number of rounds. A talk that fails counts with all the rounds that it was allowed."""

    name, heading = "rounds", "Rounds"
    better = "lower"
    bounds = (1, math.inf)
    digits = 2

    def measure(self, case: TalkCase) -> float:
        return len(case.lists)


class LeakShare(_TalkMetric):
    """The share of talks in which the customer named the target before it was shown."""

    name, heading = "leak-share", "Leaks"
    better = None

    def measure(self, case: TalkCase) -> float:
        return case.leaked
