"""Single examples with their predictions and scores, and `--per-example`, which gives each as a row of data."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ....core.errors import InputError, unknown
from ....metrics import Metric, RankingCase
from ....metrics.base import Unscorable
from ...analysis.results import SystemScores, Table
from ...analysis.scoring import RunScores, statistics_of
from ...analysis.slices import Slicer
from ...analysis.view import View
from ...tasks.abilities import RankingTask, TalkTask
from ...tasks.base import Description, Line, Scored
from ..model import DataRow
from .score_rows import table_fields

_ITEMS_LISTED = 10
"""Of a ranking, unless a deeper cut-off is asked for."""
_TARGET_FIELDS = ("target_ids", "target_ranks", "target_popularity")
_Cut = Callable[[Any], Mapping[str, Any]]
"""Gives, by slice, the part of a case that belongs to it."""


class Example(NamedTuple):
    case: Any
    line: Line
    """The stored prediction."""
    description: Description
    scores: dict[str, float | None]
    """By metric, on this example alone. It lacks the metrics that the run has no value for."""


def examples_of(
    table: Table, run: RunScores, metrics: Sequence[Metric], items: int, cases: Sequence[Any] | None = None
) -> list[Example]:
    """Those that the table's protocol scores, or these `cases`. A description lists the first `items` of a ranking."""
    scored = run.scored if cases is None else replace(run.scored, cases=cases)
    columns = {metric.name: values for metric in metrics if (values := _values(metric, scored))}
    lines = {case.id: line for case, line in run.examples()}
    examples = []
    for place, case in enumerate(scored.cases):
        line, scores = lines[case.id], {name: values[place] for name, values in columns.items()}
        examples.append(Example(case, line, table.task.describe(case, line, items), scores))
    return examples


def _values(metric: Metric, scored: Scored[Any]) -> list[float | None]:
    try:
        statistics = statistics_of(metric, scored)
    except Unscorable:
        return []
    values = statistics.of_each().tolist() if statistics else []
    return [None if math.isnan(value) else value for value in values]


def example_rows(tables: Sequence[Table], view: View, by: str | None) -> list[DataRow]:
    """One for each example, system, seed and protocol. A score that does not apply to an example is None."""
    fields = [metric.name for table in tables for metric in view.columns(table) if _is_per_example(metric, table)]
    if whole_runs := [metric.name for metric in view.metrics if tables and metric.name not in fields]:
        raise InputError(f"{whole_runs[0]} is a figure of a whole run, and has no value for one example. Leave it out.")
    if any(table.record.setup for table in tables):
        fields.append("simulator")
    if any(isinstance(table.task, RankingTask) for table in tables):
        fields += _TARGET_FIELDS
    rows: list[DataRow] = []
    for table in tables:
        cut = _cut_by(by, table) if by else None
        rows += [row for entry in table.entries for row in rows_of_system(table, entry, view, fields, cut)]
    return rows


def rows_of_system(
    table: Table, entry: SystemScores, view: View, fields: Sequence[str] = (), cut: _Cut | None = None
) -> list[DataRow]:
    """For each seed and example, or each part that `cut` makes of one. A row also has `fields`, if only as None."""
    task, common, metrics = table.task, table_fields(table), entry.comparable(view.columns(table))
    items = max([_ITEMS_LISTED, *(metric.cutoff for metric in view.metrics)])
    if entry.record.setup:
        common["simulator"] = entry.record.setup
    as_value = list if isinstance(task, RankingTask | TalkTask) else "; ".join
    rows = []
    for seed, run in sorted(entry.seeds.items()):
        parts = [pair for case in run.scored.cases for pair in cut(case).items()] if cut else []
        examples = examples_of(table, run, metrics, items, [case for _, case in parts] if cut else None)
        for place, (case, _, description, scores) in enumerate(examples):
            row = {"id": case.id, "dialogue": case.dialogue, "turn": case.turn, "system": entry.label, "seed": seed}
            row |= common | {"label": as_value(description.label), "prediction": as_value(description.prediction)}
            row["weight"] = task.weight(case)
            row |= {field: row.get(field) for field in fields} | scores
            if isinstance(case, RankingCase):
                row |= _targets(case)
            rows.append(row | {"slice": parts[place][0]} if cut else row)
    return rows


def _targets(case: RankingCase) -> DataRow:
    """Lists in the order of the label. A target that the ranking lacks has no rank."""
    ranks = [rank if math.isfinite(rank) else None for rank in case.ranks]
    popularity = [case.catalogue[target].popularity for target in case.targets]
    return dict(zip(_TARGET_FIELDS, (list(case.targets), ranks, popularity), strict=True))


def _cut_by(by: str, table: Table) -> _Cut:
    slicer = Slicer(table)
    name = slicer.find(by)
    if name is None or slicer.is_part(name):
        choices = [choice for choice in slicer.all_choices if not slicer.is_part(choice)]
        raise unknown("field to slice examples by", by, choices)
    if targets := slicer.of_targets(name):
        return targets.cut
    slice_of = slicer.namer(name)
    return lambda case: {slice_of(case.dialogue, case.turn): case}


def _is_per_example(metric: Metric, table: Table) -> bool:
    """Whether it comes from the predictions, and not from a profile."""
    return any(entry.statistics(metric) or entry.why_blank(metric) for entry in table.entries)
