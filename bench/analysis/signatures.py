"""Signatures: what was scored, and how. Scores with unlike signatures are never compared."""

from typing import Any, NamedTuple

from ...metrics import Metric
from ...metrics.registry import origin
from ..store.record import Record
from ..tasks.base import Protocol, Scored

PROTOCOLS_VERSION = 1
"""Part of every signature. A change to one protocol goes in its options, and one to a metric in its version."""
_PART_NAMES = {
    "task": "task",
    "protocol": "protocol",
    "data": "dataset and split",
    "limit": "sample",
    "examples": "scored examples, labels or catalogue",
    "options": "metric options",
    "version": "scorer version",
}


class Signature(NamedTuple):
    """What all the metrics of a table share. Each field is the text that the signature shows for it."""

    task: str
    protocol: str
    data: str
    limit: str
    examples: str
    options: str
    version: str

    @classmethod
    def of(cls, record: Record, protocol: Protocol, scored: Scored[Any]) -> "Signature":
        data, limit = f"{record.dataset}:{record.split}", f"limit:{record.limit or 'none'}"
        examples = f"examples:{scored.fingerprint}"
        return cls(record.task, protocol, data, limit, examples, scored.options, f"v{PROTOCOLS_VERSION}")

    def __str__(self) -> str:
        return "|".join(self)

    def difference(self, other: "Signature") -> str:
        """The first way in which the two differ, in words."""
        parts = zip(self._fields, self, other, strict=True)
        differences = (f"they differ in the {_PART_NAMES[name]} ({a} against {b})" for name, a, b in parts if a != b)
        return next(differences, "they differ")


def has_own_signature(metric: Metric) -> bool:
    """Whether the metric's version must be said. A built-in metric's first version goes without saying."""
    return metric.version != 1 or origin(metric) is not None


def metric_signature(of_table: str, metric: Metric, judge: str | None = None) -> str:
    """The signature of one score."""
    if judge:
        return f"{of_table}|{judge}"
    return f"{of_table}|{metric.name}:v{metric.version}" if has_own_signature(metric) else of_table


def options_of(signature: str) -> str:
    return signature.rpartition("|")[0].rpartition("|")[2]
