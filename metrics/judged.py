"""The scores that `bench judge` stores with a run. They are model-labelled."""

from collections.abc import Sequence
from functools import cache

from .base import Metric
from .cases import ResponseCase, TalkCase
from .stats.statistics import Statistics

PREFIX, WINS = "judged-", "-wins"
COVERAGE = ".coverage"
"""The ending of the name of a score's coverage. No rubric's name has a full stop."""


class Judged(Metric):
    """The mean of a judge's ratings on one rubric or, if the name ends in `-wins`, the share of comparisons won.

    An example outside the judged sample is left out.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.digits = name, 2
        rubric = name.removeprefix(PREFIX).removesuffix(WINS).replace("-", " ").capitalize()
        self._subject = f"{rubric} wins" if name.endswith(WINS) else rubric
        self.heading = f"{self._subject} (judge)"

    @property
    def coverage(self) -> "Judged":
        return judged(self.name.removesuffix(COVERAGE) + COVERAGE)

    def applies_to(self, task: str) -> bool:
        return task in ("respond", "converse")

    def measure(self, case: ResponseCase | TalkCase) -> float | None:
        return case.judged.get(self.name) if case.judged else None

    def statistics(self, cases: Sequence[ResponseCase | TalkCase]) -> Statistics | None:
        if all(self.measure(case) is None for case in cases):
            return None
        return super().statistics(cases)


class JudgedCoverage(Judged):
    """The share of the judged examples for which the judge's answer could be read. The others have the lowest score."""

    bounds = (0, 1)

    def __init__(self, score: Judged) -> None:
        super().__init__(score.name)
        self.name, self.digits = score.name + COVERAGE, 3
        self.heading = f"{self._subject} coverage"


@cache
def judged(name: str) -> Judged:
    """The one metric of this name, such as `judged-relevance` or `judged-relevance.coverage`."""
    return JudgedCoverage(judged(name.removesuffix(COVERAGE))) if name.endswith(COVERAGE) else Judged(name)
