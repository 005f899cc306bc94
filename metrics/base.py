"""The base class of all metrics."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np

from ..core.errors import InputError
from ..datasets.model import TaskName
from .stats.statistics import Array, Formula, Statistics

Measurement = float | Sequence[float] | None


class Unscorable(InputError):
    """These predictions have no score under a protocol, or on a metric. The message says why."""


@dataclass(frozen=True)
class PartialStatistics(Statistics):
    """The statistics of a metric that left some examples out."""

    examples: int = 0
    """How many it measured."""

    def by(self, groups: Array, size: int = 0) -> "PartialStatistics":
        return PartialStatistics(**vars(super().by(groups, size)), examples=self.examples)


class Metric:
    """A way to score predictions. It gets intervals, tests, tables and checks from the harness.

    Subclass it, set `task` and write `measure`. Name the subclass in `--metrics` as `file.py:Class`, or offer it as an
    entry point in `crsbench.metrics`.

    Attributes:
        task: The task whose predictions it scores.
        name: What tables and rules call it. The default is the class's name, or the entry point's. A name that
            crsbench uses itself gets `own-` before it.
        better: `higher`, `lower`, or None for a figure that only describes, and is not ranked or checked.
        version: Raise it when the same predictions would get another score. Baselines then refuse to compare.
            It is part of this score's signature, and of no other score's.
        has_cutoff: Whether it is asked for as `name@k`. A cut-off beyond a run's depth is left blank.
        k: That cut-off. Only a metric with `has_cutoff` gets one.
    """

    task: ClassVar[TaskName | None] = None
    name: str = ""
    better: Literal["higher", "lower"] | None = "higher"
    version: int = 1
    has_cutoff: ClassVar[bool] = False
    k: int

    # The rest is the harness's own.
    heading: str = ""
    is_cost: ClassVar[bool] = False
    """Whether it is held to a budget, and not ranked or tested in tables."""
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    """Its lowest and highest value, to which intervals are cut."""
    digits: int | None = None
    """Decimals to print, where the user's choice for scores would not suit."""
    signature_options: str = ""
    """What its scores depend on besides their table's signature, such as a model and its revision."""
    compares_dialogues: ClassVar[bool] = False
    """Whether an example's score depends on the other dialogues that are scored with it."""

    def __init__(self, k: int = 0) -> None:
        if k:
            self.k = k

    def measure(self, case: Any) -> Measurement:
        """Score one example.

        Args:
            case: A `RankingCase`, `ResponseCase`, `FilterCase` or `TalkCase`, by the metric's task.

        Returns:
            A number, to be averaged over examples; or a tuple of counts, to be summed and given to `aggregate`; or
            None to leave the example out.
        """
        raise NotImplementedError

    def aggregate(self, totals: Sequence[float]) -> float:
        """Turn the summed counts into the score. By default that is the first divided by the second.

        Args:
            totals: Each of `measure`'s counts, summed over examples. A single number counts as (number, 1).

        Returns:
            The score. Tests call this on many resamples of the dialogues, so it must depend on `totals` alone.
        """
        return totals[0] / totals[1]

    def distinct(self, case: Any) -> Iterable[Hashable]:
        """Name things that count once, however many examples have them, as items do in coverage.

        Args:
            case: As for `measure`.

        Returns:
            Texts, numbers or tuples of them. How many distinct ones there are is added to the first of the totals.
        """
        return ()

    def statistics(self, cases: Sequence[Any]) -> Statistics | None:
        """A row for each case, or None if the run has nothing of the kind. Raises `Unscorable`."""
        counts = [self._counts(case) for case in cases]
        rows = self._rows(counts)
        if not self._overrides("distinct"):
            statistics = Statistics.of(self._formula("mean"), rows)
        else:
            statistics = Statistics.of(self._formula("distinct"), rows, [self.distinct(case) for case in cases])
        if statistics.formula == "mean" and not rows[:, 1].any():
            raise Unscorable("no example has a value for it")
        if not math.isfinite(statistics.value):
            raise Unscorable("its formula has no value for these predictions")
        if left_out := counts.count(None):
            return PartialStatistics(**vars(statistics), examples=len(cases) - left_out)
        return statistics

    def applies_to(self, task: str) -> bool:
        """Whether it scores this task's predictions."""
        return self.task == task

    @property
    def cutoff(self) -> int:
        """`k`, or 0 for a metric that has none."""
        return getattr(self, "k", 0)

    @property
    def is_score(self) -> bool:
        """Whether it is ranked, tested and checked. The others describe a run's habits or cost."""
        return self.better is not None and not self.is_cost

    def gain(self, difference: float) -> float:
        """The difference, signed so that positive is better. Without a direction, less counts as better."""
        return difference if self.better == "higher" else -difference

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Metric, method)

    def _formula(self, default: Formula) -> Formula:
        return self.aggregate if self._overrides("aggregate") else default

    def _rows(self, counts: Sequence[tuple[float, ...] | None]) -> np.ndarray:
        widths = {len(row) for row in counts if row is not None}
        if not widths:
            raise Unscorable("no example has a value for it")
        if len(widths) > 1:
            raise InputError(
                f"The metric {self.name} gives {min(widths)} and {max(widths)} counts. Keep to one length."
            )
        (width,) = widths
        if width != 2 and not self._overrides("aggregate"):
            raise InputError(f"The metric {self.name} gives {width} counts, so it needs an `aggregate` method.")
        return np.array([row or (0.0,) * width for row in counts], dtype=float)

    def _counts(self, case: Any) -> tuple[float, ...] | None:
        measured = self.measure(case)
        if measured is None:
            return None
        counts = tuple(measured) if isinstance(measured, tuple | list | np.ndarray) else (measured, 1)
        if not counts or not all(isinstance(count, Real | np.bool_) and math.isfinite(count) for count in counts):
            raise InputError(
                f"The metric {self.name} gives {measured!r:.60} for {case.id}. It must give a finite number, a tuple "
                "of them, or None to leave the example out."
            )
        return counts
