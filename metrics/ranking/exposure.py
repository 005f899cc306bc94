"""Which items a system shows: catalogue coverage, mean popularity and repeats, in the first k places.

A place that is empty, or that holds no item of the catalogue, shows nothing.
"""

import math
from collections.abc import Sequence
from itertools import filterfalse
from statistics import fmean

from ...datasets.titles.resolver import REPEATED
from ..base import Metric
from ..cases import RankingCase
from ..stats.statistics import Statistics


class Coverage(Metric):
    """The distinct items in all lists' first k places ÷ the catalogue's size. It grows with the test set."""

    task = "recommend"
    name, heading = "coverage", "Coverage"
    has_cutoff = True
    bounds = (0, 1)

    def statistics(self, cases: Sequence[RankingCase]) -> Statistics:
        shown = [[item.id for item in case.top(self.k)] for case in cases]
        return Statistics.of("coverage", [(0, len(case.catalogue), 1) for case in cases], shown)


class Popularity(Metric):
    """How often a shown item is a training target: each list's mean, averaged over the lists that show an item."""

    task = "recommend"
    name, heading = "popularity", "Popularity"
    better = "lower"
    has_cutoff = True
    bounds = (0, math.inf)
    digits = 2

    def measure(self, case: RankingCase) -> float | None:
        shown = case.top(self.k)
        return fmean(item.popularity for item in shown) if shown else None


class RepeatShare(Metric):
    """The share of a list's items that were already mentioned, averaged over the lists that show an item.

    Under `novel` it is 0.
    """

    task = "recommend"
    name, heading = "repeat-share", "Repeats"
    better = "lower"
    has_cutoff = True
    bounds = (0, 1)

    def measure(self, case: RankingCase) -> float | None:
        shown = case.top(self.k)
        return fmean(item.id in case.mentioned for item in shown) if shown else None


class UnknownShare(Metric):
    """Of all the titles that the rankings list, the share that the catalogue lacks. Those need not be invented."""

    task = "recommend"
    name, heading = "unknown-share", "Unknown"
    better = None
    bounds = (0, 1)

    def measure(self, case: RankingCase) -> tuple[int, int]:
        strays = filterfalse(case.catalogue.__contains__, case.ranking)
        return sum(not place.startswith(REPEATED) for place in strays), len(case.ranking)


class RepeatedHits(Metric):
    """Of the targets that are ranked first, the share that were already mentioned. Reports warn when it is high."""

    task = "recommend"
    name = heading = "repeated-hits"
    better = None

    def statistics(self, cases: Sequence[RankingCase]) -> Statistics:
        rows = [(case.ranking[0] in case.mentioned, 1) if 1 in case.ranks else (0, 0) for case in cases]
        return Statistics.of("mean", rows)
