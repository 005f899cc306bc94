"""Single examples with their predictions and scores, and `--per-example`, which gives each as a row of data."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....core.errors import InputError, unknown
from ....metrics import Metric
from ....metrics.base import Unscorable
from ...analysis.results import SystemScores, Table
from ...analysis.scoring import RunScores, statistics_of
from ...analysis.slices import Slicer
from ...analysis.view import View
from ...tasks.abilities import RankingTask, TalkTask
from ...tasks.base import Description, Line
from ..model import DataRow
from .score_rows import table_fields

_ITEMS_LISTED = 10
"""Of a ranking, unless a deeper cut-off is asked for."""


class Example(NamedTuple):
    case: Any
    line: Line
    """The stored prediction."""
    description: Description
    scores: dict[str, float | None]
    """By metric, on this example alone. It lacks the metrics that the run has no value for."""


def examples_of(table: Table, run: RunScores, metrics: Sequence[Metric], items: int) -> list[Example]:
    """Those that the table's protocol scores. A description lists the first `items` of a ranking."""
    columns = {metric.name: values for metric in metrics if (values := _values(metric, run))}
    return [
        Example(case, line, table.task.describe(case, line, items), {name: columns[name][place] for name in columns})
        for place, (case, line) in enumerate(run.examples())
    ]


def _values(metric: Metric, run: RunScores) -> list[float | None]:
    try:
        statistics = statistics_of(metric, run.scored)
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
    rows: list[DataRow] = []
    for table in tables:
        table_rows = [row for entry in table.entries for row in rows_of_system(table, entry, view, fields)]
        rows += _with_slices(table_rows, table, by) if by else table_rows
    return rows


def rows_of_system(table: Table, entry: SystemScores, view: View, fields: Sequence[str] = ()) -> list[DataRow]:
    """For each seed and example. Each row has these `fields` too, with None where it has no value."""
    task, common, metrics = table.task, table_fields(table), entry.comparable(view.columns(table))
    items = max([_ITEMS_LISTED, *(metric.cutoff for metric in view.metrics)])
    if entry.record.setup:
        common["simulator"] = entry.record.setup
    as_value = list if isinstance(task, RankingTask | TalkTask) else "; ".join
    rows = []
    for seed, run in sorted(entry.seeds.items()):
        for case, _, description, scores in examples_of(table, run, metrics, items):
            row = {"id": case.id, "dialogue": case.dialogue, "turn": case.turn, "system": entry.label, "seed": seed}
            row |= common | {"label": as_value(description.label), "prediction": as_value(description.prediction)}
            row["weight"] = task.weight(case)
            rows.append(row | {field: row.get(field) for field in fields} | scores)
    return rows


def _with_slices(rows: list[DataRow], table: Table, by: str) -> list[DataRow]:
    slicer = Slicer(table)
    name = slicer.find(by)
    if name is None or slicer.is_part(name):
        choices = [choice for choice in slicer.all_choices if not slicer.is_part(choice)]
        raise unknown("field to slice examples by", by, choices)
    slice_of = slicer.namer(name)
    return [row | {"slice": slice_of(row["dialogue"], row["turn"])} for row in rows]


def _is_per_example(metric: Metric, table: Table) -> bool:
    """Whether it comes from the predictions, and not from a profile."""
    return any(entry.statistics(metric) or entry.why_blank(metric) for entry in table.entries)
