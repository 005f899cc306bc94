"""`--by`: each table's scores by slice, with their counts and intervals."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ....core.errors import InputError, unknown
from ....metrics import Metric
from ...analysis.results import SystemScores, Table
from ...analysis.sample_size import sample_size
from ...analysis.slices import Slice, Slicer
from ...analysis.view import View
from .. import notes
from ..model import NO_VALUE, Cell, Column, DataRow, ReportTable, Section, columns
from .score_rows import score_rows

_FEW_DIALOGUES = "With few dialogues it is only a rough guide."
_ERRORS = "Counts are means over seeds. A confusion is the label's value, then the predicted one."


class _Sliced(NamedTuple):
    field: str
    metrics: Sequence[Metric]
    slices: list[Slice]


class Slices:
    def __init__(self, tables: Sequence[Table], view: View, by: str) -> None:
        """A table that has no such field is left out. Raises `InputError` if none has it."""
        self._view = view
        self._sliced: dict[Table, _Sliced] = {}
        choices: set[str] = set()
        unreadable = None
        for table in tables:
            slicer = Slicer(table)
            try:
                field = slicer.find(by)
            except InputError as error:
                unreadable = error
                continue
            if field:
                parts = table.parts if slicer.is_part(field) else None
                metrics = view.metrics or (parts.metrics if parts else view.scores(table))
                self._sliced[table] = _Sliced(field, metrics, slicer.slices(field, metrics))
            else:
                choices.update(slicer.all_choices)
        if not self._sliced:
            raise unreadable or unknown("field to slice by", by, choices)
        slices = [part for sliced in self._sliced.values() for part in sliced.slices]
        for metric in view.metrics:
            if not any(metric in view.columns(part.table) for part in slices):
                raise InputError(f"{metric.name} has no value for a slice by {by}. Leave it out, or leave out --by.")

    @property
    def rows(self) -> list[DataRow]:
        """The rows of scores of each slice. They also have `by`, `slice` and `dialogues`, and any counts of errors."""
        rows = []
        for field, metrics, slices in self._sliced.values():
            view = self._view.with_metrics(metrics).model_copy(update={"published": False})
            for value, table, errors in slices:
                by_label = {entry.label: counts for entry, counts in errors.items()}
                which_slice = {"by": field, "slice": value, "dialogues": table.dialogues}
                rows += [row | which_slice | by_label.get(row["label"], {}) for row in score_rows(table, [table], view)]
        blank = dict.fromkeys(name for row in rows for name in row)
        return [blank | row for row in rows]

    def tables(self, view: View) -> Iterator[ReportTable]:
        for table in view.shown(list(self._sliced)):
            field, metrics, slices = self._sliced[table]
            kinds_of_error = list(next((kinds for part in slices for kinds in part.errors.values()), {}))
            counts = ["labelled"] if kinds_of_error else ["n", "dialogues"] if table.task.per_turn else ["n"]
            rows: Iterator[list[str | Cell]] = (
                [
                    value,
                    view.names.system(entry),
                    *(f"{count:,}" for count in (part.n, part.dialogues)[: len(counts)]),
                    *(_score(entry, metric, part, view) for metric in metrics),
                    *(_errors_text(errors[entry][kind]) for kind in kinds_of_error),
                ]
                for value, part, errors in slices
                for entry in part.entries
            )
            yield ReportTable(
                f"{view.names.title(table)} · by {field}",
                [
                    *columns("text", field, "system"),
                    *columns("number", *counts),
                    *columns("score", *map(view.names.metric, metrics)),
                    *(Column(kind, "wrapped" if kind == kinds_of_error[-1] else "number") for kind in kinds_of_error),
                ],
                [Section.of(rows)],
                legend=[
                    f"{notes.INTERVAL} {_FEW_DIALOGUES}",
                    *([_ERRORS] if kinds_of_error else []),
                    *notes.on_judges([table], view),
                ],
                notes=notes.on_runs([table], view),
                topic=notes.topic(table),
            )


def _score(entry: SystemScores, metric: Metric, part: Table, view: View) -> Cell:
    """With its interval, and with its own `n` where that is not the slice's."""
    if not entry.values(metric):
        return Cell(NO_VALUE)
    interval = "" if view.errors == "none" else view.interval(metric, entry.interval(metric))
    size = sample_size(entry, metric, part)
    other_n = "" if size == part.n else f"(n = {size:,})"
    return Cell(view.number(metric, entry.mean(metric)), f"{interval} {other_n}".strip())


def _errors_text(value: Any) -> str:
    """A count, or the list of confusions, which is the last kind of error."""
    return "; ".join(value) if isinstance(value, list) else f"{value:,}"
