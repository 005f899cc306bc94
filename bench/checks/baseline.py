"""Baseline files: what later runs are compared with. They hold numbers for each dialogue, and no text of one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, model_validator

from ...datasets.model import Task
from ...datasets.reading import File
from ...metrics import extract
from ...metrics.inference import Estimate
from ...metrics.names import METRICS, Protocol, canonical
from ..results import Entry, Table
from ..store import versioned
from .rules import Rules

FORMAT_VERSION = 2
_OLD_FUZZY_MATCHING = "|fuzz:75,keys:open|"
_STEPS = 999


class Score(BaseModel):
    mean: FiniteFloat
    unit: FiniteFloat
    dialogues: str = Field(pattern=r"^-?\d{1,9}( -?\d{1,9})*$")
    """Each dialogue's pull on the mean, in `unit`s: all that a paired test needs."""

    @classmethod
    def of(cls, estimate: Estimate) -> "Score":
        unit = float(f"{np.abs(estimate.influence).max() / _STEPS:.3g}") or 1.0
        steps = np.rint(estimate.influence / unit).astype(int)
        return cls(mean=estimate.value, unit=unit, dialogues=" ".join(map(str, steps)))

    def estimate(self) -> Estimate:
        return Estimate(self.mean, np.array(self.dialogues.split(), dtype=float) * self.unit)


class Expected(BaseModel):
    """One line of one table."""

    system: str
    label: str
    preset: str | None
    llm: str | None
    dataset: str
    split: str
    limit: int | None
    task: Task
    protocol: Protocol
    seeds: list[int] = Field(min_length=1)
    signature: str
    scores: dict[str, Score]
    costs: dict[str, FiniteFloat]
    hardware: dict[str, Any]
    """Of the run, for its `latency`."""
    profile_hardware: dict[str, Any] | None

    @model_validator(mode="after")
    def _known_metrics(self) -> "Expected":
        canonical([*self.scores, *self.costs])
        return self

    @classmethod
    def of(cls, table: Table, entry: Entry, metrics: Sequence[str]) -> "Expected":
        record = entry.record
        return cls(
            **record.model_dump(include={"system", "label", "preset", "dataset", "split", "limit", "task", "hardware"}),
            llm=record.backbones.get("llm"),
            protocol=table.protocol,
            seeds=sorted(entry.seeds),
            signature=table.signature,
            scores={metric: Score.of(entry.estimate(metric)) for metric in metrics},
            costs={name: entry.mean(name) for name in METRICS if not METRICS[name].quality and entry.values(name)},
            profile_hardware=entry.profile.hardware if entry.profile else None,
        )

    @property
    def title(self) -> str:
        return f"{self.label} · {self.dataset} · {self.task} · {self.protocol}"

    @property
    def names(self) -> tuple[str, str]:
        """What a rule may call it."""
        return self.label, self.system


class Baseline(BaseModel):
    format_version: int = FORMAT_VERSION
    rules: Rules
    expected: list[Expected] = Field(min_length=1)

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        """A format 1 file's `extract` lines get today's signature: its rule differs only where it was wrong."""
        baseline = versioned(File.read(path), cls, FORMAT_VERSION)
        for each in baseline.expected:
            each.signature = each.signature.replace(_OLD_FUZZY_MATCHING, f"|{extract.OPTIONS['standard']}|")
        return baseline
