"""The scores that `bench judge` stores with a run. They are model-labelled."""

from collections.abc import Sequence
from functools import cache

from .base import Metric
from .cases import ResponseCase, TalkCase
from .stats.statistics import Statistics

PREFIX, WINS = "judged-", "-wins"


class Judged(Metric):
    """The mean of a judge's ratings on one rubric or, if the name ends in `-wins`, the share of comparisons won.

    An example outside the judged sample is left out.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.digits = name, 2
        rubric = name.removeprefix(PREFIX).removesuffix(WINS).replace("-", " ").capitalize()
        self.heading = f"{rubric} wins (judge)" if name.endswith(WINS) else f"{rubric} (judge)"

    def applies_to(self, task: str) -> bool:
        return task in ("respond", "converse")

    def measure(self, case: ResponseCase | TalkCase) -> float | None:
        return case.judged.get(self.name) if case.judged else None

    def statistics(self, cases: Sequence[ResponseCase | TalkCase]) -> Statistics | None:
        if all(self.measure(case) is None for case in cases):
            return None
        return super().statistics(cases)


@cache
def judged(name: str) -> Judged:
    """The one metric of this name, such as `judged-relevance`."""
    return Judged(name)
