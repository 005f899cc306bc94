"""Baseline files: what later runs are compared with. They hold numbers for each dialogue, and no text of one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, FiniteFloat

from ...core.reading import File
from ...core.secrecy.hiding import without_secrets
from ...core.versioned import read_versioned
from ...datasets import InputError
from ...datasets.model import TaskName
from ...metrics import Metric
from ...metrics.costs import ERROR_RATE, PROFILE, USAGE
from ...metrics.registry import find_metric, origin
from ..analysis.fields import marked_must_pass
from ..analysis.results import SystemScores, Table
from ..analysis.signatures import Signature, has_own_signature
from ..analysis.slices import Slicer
from ..config.arguments import Selection
from ..config.labels import Label
from ..store.migrations.baselines import selection_of, signature_fields
from ..tasks.base import Protocol
from .rules import Rules
from .stored_scores import Score

FORMAT_VERSION = 3


class MetricRecord(BaseModel):
    version: int = 1
    plugin: str | None = None
    """What finds a plug-in: an entry point's name, or `file.py:Class` from the working folder."""
    source: str | None = None
    """The fingerprint of a plug-in's code."""
    judge: str | None = None
    """For a model-labelled score: the signature of its judge."""

    @classmethod
    def of(cls, metric: Metric, judge: str | None = None) -> "MetricRecord":
        source = origin(metric)
        if source is None:
            return cls(version=metric.version, judge=judge)
        return cls(version=metric.version, plugin=source.target, source=source.plugin.source)


class Expected(BaseModel):
    """One line of one table."""

    system: str
    label: Label
    preset: str | None
    llm: Annotated[str | None, AfterValidator(lambda given: without_secrets(given))]
    dataset: str
    split: str
    limit: int | None
    every_turn: bool = False
    task: TaskName
    protocol: Protocol
    setup: str | None = None
    seeds: list[int] = Field(min_length=1)
    signature: Annotated[Signature, BeforeValidator(signature_fields)]
    scores: dict[str, Score]
    costs: dict[str, FiniteFloat]
    hardware: dict[str, Any]
    """Of the run, for its `latency`."""
    profile_hardware: dict[str, Any] | None

    metrics: dict[str, MetricRecord] = {}
    """By name, for a plug-in, a judged score, and a built-in metric after its first version."""
    parts: dict[str, FiniteFloat] = {}
    """For a task with parts, such as filter keys: each one's score."""
    must_pass: int = 0
    """How many dialogues have that mark, so that a log which loses it fails."""

    @classmethod
    def of(cls, table: Table, entry: SystemScores, shown: Sequence[Metric]) -> "Expected":
        """It holds the scores among `shown` that the runs have, and every cost that was measured."""
        record = entry.record
        scores = [metric for metric in shown if metric.is_score and entry.values(metric)]
        others = (*table.task.metrics, *USAGE, ERROR_RATE, *PROFILE, *shown)
        costs = [metric for metric in others if not metric.is_score and entry.values(metric)]
        return cls(
            **record.model_dump(
                include={"system", "label", "preset", "dataset", "split", "limit", "task", "setup", "hardware"}
            ),
            every_turn=record.every_turn,
            llm=record.backbones.get("llm"),
            protocol=table.protocol,
            seeds=sorted(entry.seeds),
            signature=table.conditions,
            scores={metric.name: Score.of(entry.statistics(metric)) for metric in scores},
            costs={metric.name: entry.mean(metric) for metric in costs},
            profile_hardware=entry.profile.hardware if entry.profile else None,
            metrics={
                metric.name: MetricRecord.of(metric, entry.judge_signature(metric))
                for metric in (*scores, *costs)
                if has_own_signature(metric) or entry.judge_signature(metric)
            },
            parts=part_scores(table, entry),
            must_pass=len(marked_must_pass(Slicer(table).fields)) if table.task.right_when else 0,
        )

    def record_of(self, name: str) -> MetricRecord:
        """Which metric gave the score or cost of this name."""
        return self.metrics.get(name, MetricRecord())

    @property
    def title(self) -> str:
        turns = " · every turn" if self.every_turn else ""
        return f"{self.label} · {self.dataset} · {self.task}{turns} · {self.setup or self.protocol}"

    @property
    def names(self) -> tuple[str, str]:
        """What a rule may call it."""
        return self.label, self.system


class Roster(BaseModel):
    """Which dialogues the lines with one signature were scored on."""

    shared: str
    """A fingerprint of what else the scores depend on, such as the catalogue."""
    dialogues: str
    """For each dialogue, in the order of the scores: a hash of its id, a colon, and a hash of its labels. Packed."""


def part_scores(table: Table, entry: SystemScores, dialogues: Iterable[str] | None = None) -> dict[str, float]:
    """By part, the metric that checks go by, on all dialogues or on these."""
    part = table.parts
    if part is None:
        return {}
    metric = part.metrics[-1]
    slices = Slicer(replace(table, entries=[entry])).slices(part.name, [metric], dialogues)
    return {value: part_table.entries[0].mean(metric) for value, part_table, _ in slices}


class BaselineFile(BaseModel):
    format_version: int = FORMAT_VERSION
    rules: Rules
    selection: Selection = Selection()
    left_out: list[Label] = []
    """The labels of other rows of its systems, which `--systems` did not choose. They stand for none of its lines."""
    expected: list[Expected] = Field(min_length=1)
    rosters: dict[str, Roster] = {}
    """By signature. A baseline from crsbench 0.1 has none."""

    @classmethod
    def read(cls, path: Path) -> "BaselineFile":
        """Read a file of any format version."""
        baseline = read_versioned(File.read(path), cls, FORMAT_VERSION)
        if baseline.format_version < FORMAT_VERSION:
            baseline.selection = Selection.of(selection_of([line.model_dump() for line in baseline.expected]))
        return baseline


def find_metrics_of(expected: Sequence[Expected], path: Path) -> dict[str, Metric]:
    """The metrics that the lines of the baseline at `path` hold, by their names there. Plug-ins are loaded."""
    targets = {name: line.record_of(name).plugin or name for line in expected for name in (*line.scores, *line.costs)}
    try:
        return {name: find_metric(target) for name, target in targets.items()}
    except InputError as error:
        raise InputError(f"{path} holds a metric that cannot be found. {error}") from error
