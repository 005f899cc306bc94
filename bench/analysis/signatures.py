"""Signatures: what was scored, and how. Scores with unlike signatures are never compared."""

from dataclasses import dataclass
from typing import Any

from ...metrics import Metric
from ...metrics.registry import origin
from ..store.record import Record
from ..tasks.base import Protocol, Scored

PROTOCOLS_VERSION = 1
"""Part of every signature. A change to one protocol goes in its options, and one to a metric in its version."""


@dataclass(frozen=True)
class Signature:
    """What all the metrics of a table share."""

    task: str
    protocol: str
    dataset: str
    split: str
    limit: int | None
    examples: str
    """A fingerprint of the scored examples, their labels and the catalogue."""
    options: str
    """The protocol's."""
    version: int = PROTOCOLS_VERSION

    @classmethod
    def of(cls, record: Record, protocol: Protocol, scored: Scored[Any]) -> "Signature":
        return cls(
            record.task, protocol, record.dataset, record.split, record.limit, scored.fingerprint, scored.options
        )

    def __str__(self) -> str:
        return "|".join(self._parts().values())

    def difference(self, other: "Signature") -> str:
        """The first way in which the two differ, in words."""
        ours, theirs = self._parts(), other._parts()
        name = next((name for name in ours if ours[name] != theirs[name]), None)
        return f"they differ in the {name} ({ours[name]} against {theirs[name]})" if name else "they differ"

    def _parts(self) -> dict[str, str]:
        return {
            "task": self.task,
            "protocol": self.protocol,
            "dataset and split": f"{self.dataset}:{self.split}",
            "sample": f"limit:{self.limit or 'none'}",
            "scored examples, labels or catalogue": f"examples:{self.examples}",
            "metric options": self.options,
            "scorer version": f"v{self.version}",
        }


def has_own_signature(metric: Metric) -> bool:
    """Whether the metric's version must be said. A plain built-in metric's first version goes without saying."""
    return metric.version != 1 or origin(metric) is not None or bool(metric.signature_options)


def metric_signature(of_table: str, metric: Metric, judge: str | None = None) -> str:
    """The signature of one score."""
    if judge:
        return f"{of_table}|{judge}"
    if not has_own_signature(metric):
        return of_table
    options = f",{metric.signature_options}" if metric.signature_options else ""
    return f"{of_table}|{metric.name}:v{metric.version}{options}"
