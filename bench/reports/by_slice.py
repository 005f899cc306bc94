"""`--by`: each table's scores by slice, with their counts and intervals."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.errors import InputError, unknown
from ...metrics import Metric
from ..analysis.results import SystemScores, Table
from ..analysis.sample_size import sample_size
from ..analysis.slices import Slice, Slicer
from ..analysis.view import View
from . import provenance
from .grid import Grid
from .rows import Row, score_rows
from .sheet import Sheet


class BySlice:
    def __init__(self, tables: Sequence[Table], view: View, by: str) -> None:
        """A table that cannot be sliced so is left out. Raises `InputError` if none can."""
        self._view = view
        self._sliced: dict[Table, tuple[str, View, list[Slice]]] = {}
        choices: set[str] = set()
        unreadable = None
        for table in tables:
            slicer = Slicer(table)
            try:
                name = slicer.find(by)
            except InputError as error:
                unreadable = error
                continue
            if name:
                part = table.parts if slicer.is_part(name) and not view.metrics else None
                metrics = part.metrics if part else view.metrics or view.scores(table)
                own_view = view.model_copy(update={"metrics": list(metrics), "published": False})
                self._sliced[table] = name, own_view, slicer.slices(name, metrics)
            else:
                choices.update(slicer.all_choices)
        if not self._sliced:
            raise unreadable or unknown("field to slice by", by, choices)
        parts = [each.table for _, _, slices in self._sliced.values() for each in slices]
        for metric in view.metrics:
            if not any(metric in view.columns(part) for part in parts):
                raise InputError(f"{metric.name} has no value for a slice by {by}. Leave it out, or leave out --by.")

    @property
    def rows(self) -> list[Row]:
        """Those of the whole report, for each slice. They also have `by`, `slice` and `dialogues`, and any errors."""
        rows = []
        for name, view, slices in self._sliced.values():
            for value, table, errors in slices:
                by_label = {entry.label: own for entry, own in errors.items()}
                about = {"by": name, "slice": value, "dialogues": table.dialogues}
                scores = score_rows([Grid([table], {table.signature: table}, view)])
                rows += [row | about | by_label.get(row["label"], {}) for row in scores]
        fields = dict.fromkeys(name for row in rows for name in row)
        return [fields | row for row in rows]

    def sheets(self, shown: View) -> Iterator[Sheet]:
        """One for each table that is shown, with the names of `shown`."""
        for table in self._view.shown(list(self._sliced)):
            name, view, slices = self._sliced[table]
            kinds = list(next((own for each in slices for own in each.errors.values()), {}))
            counts = ["labelled"] if kinds else ["n", "dialogues"] if table.task.per_turn else ["n"]
            rows = [
                [
                    value,
                    shown.names.system(entry),
                    *(f"{count:,}" for count in (part.n, part.dialogues)[: len(counts)]),
                    *(_cell(entry, metric, part, view) for metric in view.metrics),
                    *(_as_text(errors[entry][kind]) for kind in kinds),
                ]
                for value, part, errors in slices
                for entry in part.entries
            ]
            header = [name, "system", *counts, *map(shown.names.metric, view.metrics), *kinds]
            legend = "[ ]: 95% interval over test dialogues. With few dialogues it is only a rough guide."
            if kinds:
                legend += " Counts are means over seeds. A confusion is the label's value, then the predicted one."
            notes = provenance.notes([table], shown)
            left = (0, 1, len(header) - 1) if kinds else (0, 1)
            yield Sheet(f"{shown.names.title(table)} · by {name}", header, rows, left, notes, legend, left[2:])


def _cell(entry: SystemScores, metric: Metric, part: Table, view: View) -> str:
    """The score, with its interval, and with its own `n` where that is not the slice's."""
    if not entry.values(metric):
        return "-"
    interval = entry.interval(metric) if view.errors != "none" else None
    ends = f" [{view.number(metric, interval[0])}, {view.number(metric, interval[1])}]" if interval else ""
    size = sample_size(entry, metric, part)
    return view.number(metric, entry.mean(metric)) + ends + ("" if size == part.n else f" (n = {size:,})")


def _as_text(value: Any) -> str:
    return "; ".join(value) if isinstance(value, list) else f"{value:,}"
