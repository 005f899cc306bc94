"""A report as rows of data: one for each example, system, seed and protocol."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.errors import InputError, unknown
from ...metrics import Metric
from ...metrics.base import Unscorable
from ..analysis.results import SystemScores, Table
from ..analysis.scoring import statistics_of
from ..analysis.slices import Slicer
from ..analysis.view import View
from ..store.folder import Run
from ..tasks.abilities import RankingTask, TalkTask
from ..tasks.base import Scored
from .rows import Row, about_table

_LISTED = 10
"""The items of a ranking that a row lists, unless a deeper cut-off is asked for."""


def example_rows(tables: Sequence[Table], view: View, by: str | None = None) -> list[Row]:
    """All rows have the same fields. A score that does not apply to an example is None."""
    names = {metric.name: None for table in tables for metric in view.columns(table) if _is_measured(metric, table)}
    if whole_runs := [metric.name for metric in view.metrics if tables and metric.name not in names]:
        raise InputError(f"{whole_runs[0]} is a figure of a whole run, and has no value for one example. Leave it out.")
    if any(table.about.setup for table in tables):
        names["simulator"] = None
    rows: list[Row] = []
    for table in tables:
        own = [
            {**about, **names, **about, **scores}
            for entry in table.entries
            for run in entry.runs
            for about, scores in example_scores(table, entry, run, view)
        ]
        rows += _with_slices(own, table, by) if by else own
    return rows


def _with_slices(rows: list[Row], table: Table, by: str) -> list[Row]:
    slicer = Slicer(table)
    name = slicer.find(by)
    if name is None or slicer.is_part(name):
        choices = [each for each in slicer.all_choices if not slicer.is_part(each)]
        raise unknown("field to slice examples by", by, choices)
    slice_of = slicer.namer(name)
    return [row | {"slice": slice_of(row["dialogue"], row["turn"])} for row in rows]


def _is_measured(metric: Metric, table: Table) -> bool:
    """Whether it comes from the predictions, and not from a profile."""
    return any(entry.statistics(metric) or entry.why_blank(metric) for entry in table.entries)


def example_scores(table: Table, entry: SystemScores, run: Run, view: View) -> Iterator[tuple[Row, Row]]:
    """Each example's own fields, and its scores."""
    task, scores, where = table.task, entry.seeds[run.record.seed], about_table(table)
    scored, is_list = scores.scored, isinstance(task, RankingTask | TalkTask)
    values = {
        metric.name: own for metric in entry.comparable(view.columns(table)) if (own := example_values(metric, scored))
    }
    top = max([_LISTED, *(metric.cutoff for metric in view.metrics)])
    for place, (case, line) in enumerate(scores.examples()):
        description = task.describe(case, line, top)
        about = {
            "id": case.id,
            "dialogue": case.dialogue,
            "turn": case.turn,
            "system": entry.label,
            "seed": run.record.seed,
            **where,
            **({"simulator": run.record.setup} if run.record.setup else {}),
            "label": description.label if is_list else "; ".join(description.label),
            "prediction": description.prediction if is_list else "; ".join(description.prediction),
            "weight": task.weight(case),
        }
        yield about, {name: own[place] for name, own in values.items()}


def example_values(metric: Metric, scored: Scored[Any]) -> list[float | None]:
    """The metric on each example alone. It is empty if the run has no value for the metric."""
    try:
        statistics = statistics_of(metric, scored)
    except Unscorable:
        return []
    values = statistics.of_each().tolist() if statistics else []
    return [None if math.isnan(value) else value for value in values]
