"""Signatures: what was scored, and how. Scores with unlike signatures are never compared."""

from typing import Any

from ...metrics import Metric
from ...metrics.registry import origin
from ..store.record import Record
from ..tasks.base import Protocol, Scored

PROTOCOLS_VERSION = 1
"""Part of every signature. A change to one protocol goes in its options, and one to a metric in its version."""


def signature(record: Record, protocol: Protocol, scored: Scored[Any]) -> str:
    """What all the metrics of a table share."""
    return (
        f"{record.task}|{protocol}|{record.dataset}:{record.split}|limit:{record.limit or 'none'}"
        f"|examples:{scored.fingerprint}|{scored.options}|v{PROTOCOLS_VERSION}"
    )


def has_own_signature(metric: Metric) -> bool:
    """Whether the metric's version must be said. A built-in metric's first version goes without saying."""
    return metric.version != 1 or origin(metric) is not None


def metric_signature(of_table: str, metric: Metric, judge: str | None = None) -> str:
    """The signature of one score."""
    if judge:
        return f"{of_table}|{judge}"
    return f"{of_table}|{metric.name}:v{metric.version}" if has_own_signature(metric) else of_table


def options_of(signature: str) -> str:
    """The protocol's options in a table's signature. It is empty for a text that is no signature."""
    return signature.rpartition("|")[0].rpartition("|")[2]


def unlike(one: str, other: str) -> str:
    """The first way in which two signatures differ, in words."""
    parts = ("task", "protocol", "dataset and split", "sample", "scored examples, labels or catalogue")
    names = (*parts, "metric options", "scorer version")
    pairs = zip(names, one.rsplit("|", 6), other.rsplit("|", 6), strict=False)
    return next((f"they differ in the {name} ({a} against {b})" for name, a, b in pairs if a != b), "they differ")
