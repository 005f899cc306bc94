"""A score's own `n`, which is not its table's where the metric leaves examples out or counts other things."""

from ...metrics import Metric
from ...metrics.base import PartialStatistics
from ...metrics.costs import COST, TOKENS
from ...metrics.stats.statistics import Statistics
from .results import SystemScores, Table


def sample_size(entry: SystemScores, metric: Metric, table: Table) -> int:
    """The divisor of a mean or a share, or a profile's requests. Of several seeds, it is the least."""
    if entry.profile and metric.name in entry.profile.metrics:
        return entry.profile.requests
    seeds = entry.statistics(TOKENS[0] if metric is COST else metric)
    return min((_size(statistics, table.n) for statistics in seeds), default=table.n)


def _size(statistics: Statistics, whole: int) -> int:
    if statistics.formula == "mean" and (statistics.rows[:, 1] % 1 == 0).all():
        return int(statistics.rows[:, 1].sum())
    return statistics.examples if isinstance(statistics, PartialStatistics) else whole
