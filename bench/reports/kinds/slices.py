"""`--by`: each table's scores by slice, with their counts, intervals and tests."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ....core.errors import InputError, unknown
from ....metrics import Metric
from ...analysis import contrasts
from ...analysis.results import SystemScores, Table
from ...analysis.sample_size import sample_size
from ...analysis.slices import Slice, Slicer
from ...analysis.view import View
from .. import notes
from ..latex_labels import latex_label
from ..model import Cell, Column, DataRow, ReportTable, Section, columns, distinct
from .score_cells import ScoreCells
from .score_rows import score_rows

_FEW_DIALOGUES = (
    "Systems are compared within each slice. With few dialogues, intervals and tests are only a rough guide."
)
_ERRORS = "Counts are means over seeds. A confusion is the label's value, then the predicted one."


class _Sliced(NamedTuple):
    field: str
    metrics: Sequence[Metric]
    slices: list[Slice]
    legend: str | None
    """What the slices' names mean."""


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
                targets = slicer.of_targets(field)
                legend = targets.legend if targets else None
                self._sliced[table] = _Sliced(field, metrics, slicer.slices(field, metrics), legend)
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
        for field, metrics, slices, _ in self._sliced.values():
            view = self._view.with_metrics(metrics).model_copy(update={"published": False})
            family = contrasts.by_cell([part.table for part in slices], view)
            for value, table, errors in slices:
                by_label = {entry.label: counts for entry, counts in errors.items()}
                which_slice = {"by": field, "slice": value, "dialogues": table.dialogues}
                of_slice = score_rows(table, [table], view, family)
                rows += [row | which_slice | by_label.get(row["label"], {}) for row in of_slice]
        blank = dict.fromkeys(name for row in rows for name in row)
        return [blank | row for row in rows]

    def tables(self, view: View) -> Iterator[ReportTable]:
        return (_table(table, self._sliced[table], view) for table in view.shown(list(self._sliced)))


def _table(table: Table, sliced: _Sliced, view: View) -> ReportTable:
    """The tests of all its slices are one family for Holm's correction."""
    field, metrics, slices, meaning = sliced
    scores = ScoreCells([part.table for part in slices], view.with_metrics(metrics), view.errors or "ci")
    kinds_of_error = list(next((kinds for part in slices for kinds in part.errors.values()), {}))
    counts = ["labelled"] if kinds_of_error else ["n", "dialogues"] if table.per_turn else ["n"]

    def cells(part: Slice, entry: SystemScores) -> list[str | Cell]:
        return [
            part.value,
            view.names.system(entry),
            *(f"{count:,}" for count in (part.table.n, part.table.dialogues)[: len(counts)]),
            *(_with_own_n(scores.score(entry, part.table, metric), entry, metric, part.table) for metric in metrics),
            *(_errors_text(part.errors[entry][kind]) for kind in kinds_of_error),
        ]

    rows = [[cells(part, entry) for entry in part.table.entries] for part in slices]
    sections = [*map(Section.of, rows)] if len(table.entries) > 1 else [Section.of(row for (row,) in rows)]
    legend = [
        meaning,
        *scores.legend(short=view.notes == "short"),
        _FEW_DIALOGUES,
        _ERRORS if kinds_of_error else None,
        *notes.on_scoring([table], view),
    ]
    return ReportTable(
        f"{view.names.title(table)} · by {field}",
        [
            *columns("text", field, "system"),
            *columns("number", *counts),
            *columns("score", *map(view.names.metric, metrics)),
            *(Column(kind, "wrapped" if kind == kinds_of_error[-1] else "number") for kind in kinds_of_error),
        ],
        sections,
        legend=distinct(legend),
        notes=notes.on_runs([table], view),
        signatures=[table.signature],
        topic=notes.topic(table),
        label=latex_label([table], view, "by", field),
    )


def _with_own_n(score: Cell, entry: SystemScores, metric: Metric, part: Table) -> Cell:
    """With the score's `n` after it, where that is not the slice's."""
    size = sample_size(entry, metric, part)
    return score if size == part.n else score._replace(spread=f"{score.spread} (n = {size:,})".strip())


def _errors_text(value: Any) -> str:
    """A count, or the list of confusions, which is the last kind of error."""
    return "; ".join(value) if isinstance(value, list) else f"{value:,}"
