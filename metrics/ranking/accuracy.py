"""Recall, NDCG and MRR at k, as means over targets, and precision and MAP at k, as means over turns.

The first three count an example with two targets twice. They equal trec_eval's `recall`, `ndcg_cut` and `recip_rank`
when each target is a query of its own. A target's rank r counts from 1. One that is beyond k, or not in the ranking,
scores 0.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..base import Metric
from ..cases import RankingCase
from ..stats.statistics import Array, Statistics


def ranks_of(targets: Sequence[str], ranking: Sequence[str]) -> list[float]:
    """Each target's 1-based rank. It is infinite when the ranking lacks the target."""
    present = set(targets).intersection(ranking)  # quicker than comparing each target with every item
    return [ranking.index(target) + 1 if target in present else math.inf for target in targets]


class _Accuracy(Metric):
    task = "recommend"
    has_cutoff = True
    bounds = (0, 1)

    def credit(self, ranks: Array) -> Array:
        """What a target earns at each of these ranks, if that is within the cut-off."""
        raise NotImplementedError

    def statistics(self, cases: Sequence[RankingCase]) -> Statistics:
        """A row is the credit of an example's targets, and their number."""
        ranks = [case.ranks for case in cases]
        sizes = np.fromiter(map(len, ranks), np.int64, len(ranks))
        flat = np.fromiter(chain.from_iterable(ranks), float)
        credits = np.where(flat <= self.k, self.credit(flat), 0.0)
        owners = np.repeat(np.arange(len(cases)), sizes)
        return Statistics.of("mean", np.stack([np.bincount(owners, credits), sizes], axis=1))


class Recall(_Accuracy):
    """Recall@k: 1 if r ≤ k. With one target to a query, it is also the hit rate."""

    name, heading = "recall", "R"

    def credit(self, ranks: Array) -> Array:
        return np.ones_like(ranks)


class NDCG(_Accuracy):
    """NDCG@k (Järvelin and Kekäläinen 2002): 1 / log2(r + 1) if r ≤ k. The ideal DCG of one target is 1."""

    name, heading = "ndcg", "NDCG"

    def credit(self, ranks: Array) -> Array:
        return np.asarray(1 / np.log2(ranks + 1))


class MRR(_Accuracy):
    """MRR@k (Voorhees 1999): 1 / r if r ≤ k."""

    name, heading = "mrr", "MRR"

    def credit(self, ranks: Array) -> Array:
        return 1 / ranks


class _OfTurns(Metric):
    """A mean over turns, each with all its targets.

    If each target were a query of its own, precision would only be recall ÷ k, and average precision would be MRR.
    """

    task = "recommend"
    has_cutoff = True
    bounds = (0, 1)
    signature_options = "mean:turns"


class Precision(_OfTurns):
    """Precision@k: the turn's targets with r ≤ k, divided by k, however short the list is. It is trec_eval's `P`."""

    name, heading = "precision", "P"

    def measure(self, case: RankingCase) -> float:
        return sum(rank <= self.k for rank in case.ranks) / self.k


class MAP(_OfTurns):
    """MAP@k: the sum of Precision@r over the turn's targets with r ≤ k, divided by the number of all its targets.

    It is trec_eval's `map_cut`.
    """

    name, heading = "map", "MAP"

    def measure(self, case: RankingCase) -> float:
        found = sorted(rank for rank in case.ranks if rank <= self.k)
        return sum(hits / rank for hits, rank in enumerate(found, start=1)) / len(case.ranks)
