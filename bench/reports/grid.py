"""The cells of a table, with their ranks and marks of significance, and what must be said of them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...core.plurals import counted
from ...metrics import Metric
from ...metrics.stats.inference import ALPHA, seed_error
from ..analysis import contrasts
from ..analysis.contrasts import Contrast
from ..analysis.results import SystemScores, Table
from ..analysis.view import View, named
from . import published, table_warnings

BETTER, WORSE = "*", "†"


class Cell(NamedTuple):
    text: str = "-"
    error: str = ""
    """The standard error over seeds."""
    interval: str = ""
    place: int = 0
    """1 for a column's best, 2 for its second."""
    mark: str = ""

    @property
    def spread(self) -> str:
        return f" ±{self.error}" if self.error else f" {self.interval}".rstrip()


class Row(NamedTuple):
    label: str
    seeds: str
    cells: list[Cell]
    entries: Mapping[Table, SystemScores] = {}
    """Empty for quoted figures."""


class Grid:
    """One table, or those of several datasets side by side. Its comparisons are one family for Holm's correction."""

    def __init__(self, tables: Sequence[Table], whole: Mapping[str, Table], view: View, errors: str = "se") -> None:
        self.tables, self.view = tables, view
        self._whole, self._errors = whole, view.errors or errors
        self.columns = [(table, metric) for table in tables for metric in view.columns(table)]

    @cached_property
    def contrasts(self) -> dict[tuple[SystemScores, Metric], Contrast]:
        return {(each.entry, each.metric): each for each in contrasts.of_tables(self.tables, self.view)}

    @cached_property
    def rows(self) -> list[Row]:
        by_label: dict[str, dict[Table, SystemScores]] = {}
        for table in self.tables:
            for entry in table.entries:
                by_label.setdefault(entry.label, {})[table] = entry

        def place(entries: Mapping[Table, SystemScores]) -> int:
            """The order that was asked for, or else the trivial baselines last."""
            for number, name in enumerate(self.view.systems):
                if any(entry in named(name, table.entries) for table, entry in entries.items()):
                    return number
            return all(entry.trivial for entry in entries.values())

        return [
            Row(
                label,
                "/".join(dict.fromkeys(str(len(entry.seeds)) for entry in entries.values())),
                [self._cell(table, entries.get(table), metric) for table, metric in self.columns],
                entries,
            )
            for label, entries in sorted(by_label.items(), key=lambda row: place(row[1]))
        ]

    @cached_property
    def quoted(self) -> dict[str, list[Row]]:
        """By source, as the source prints them. They are never ranked or tested."""
        if not self.view.published:
            return {}
        sources: dict[str, dict[str, dict[tuple[Table, str], str]]] = {}
        names = [(table, metric.name) for table, metric in self.columns]
        for table in self.tables:
            for source, system, metric, text in published.quotes(table):
                if (table, metric) in names:
                    sources.setdefault(source, {}).setdefault(system, {})[table, metric] = text
        return {
            source: [Row(name, "", [Cell(at.get(c, "-")) for c in names]) for name, at in systems.items()]
            for source, systems in sources.items()
        }

    @cached_property
    def warnings(self) -> list[str]:
        """Where several tables stand side by side, each warning says which it is about."""
        return [
            f"{self.view.names.title(table)}: {warning}" if len(self.tables) > 1 else warning
            for table in self.tables
            for warning in table_warnings.warnings(table, self._whole[table.signature].entries, self.view)
        ]

    def legend(self, *, short: bool = False) -> str:
        """What the marks and the errors mean. A `short` one leaves out what the test covers."""
        cells = [cell for row in self.rows for cell in row.cells]
        parts = []
        if any(cell.error for cell in cells):
            parts.append("±: standard error over seeds.")
        if any(cell.interval for cell in cells):
            parts.append("[ ]: 95% interval over test dialogues.")
        if self.view.errors == "se" and not parts:
            parts.append("One seed gives no standard error over seeds.")
        tested = list(self.contrasts.values())
        if any(each.adjusted is not None for each in tested):
            marks = f"{BETTER} better, {WORSE} worse than {self.view.names.system(tested[0].versus)}"
            marks = marks if self.view.reference else f"{BETTER} better than the column's second best"
            test = self.view.test
            if short:
                parts.append(f"{marks} (p < {ALPHA}, {contrasts.SHORT_TESTS[test]}, Holm-corrected).")
            else:
                parts.append(f"{marks} at p < {ALPHA} ({contrasts.method(tested, test)}). {contrasts.COVERS[test]}")
        elif self.view.reference and not tested:
            parts.append(f"Nothing is tested against {self.view.reference} here.")
        for remark in dict.fromkeys(each.difference.remark for each in tested if each.difference.remark):
            untested = sum(each.difference.remark == remark for each in tested)
            parts.append(f"Not tested: {counted(untested, 'comparison')} ({remark}).")
        return " ".join(parts)

    @property
    def caveats(self) -> list[str]:
        """About the quoted figures."""
        said = (note for table in self.tables if self.view.published for note in published.caveats(table))
        return list(dict.fromkeys(said))

    def _cell(self, table: Table, entry: SystemScores | None, metric: Metric) -> Cell:
        if entry is None or not entry.values(metric):
            return Cell()
        number = self.view.number
        error = seed_error(entry.values(metric)) if self._errors == "se" else None
        interval = entry.interval(metric) if self._errors == "ci" else None
        contrast = self.contrasts.get((entry, metric))
        return Cell(
            number(metric, entry.mean(metric)),
            "" if error is None else number(metric, error),
            f"[{number(metric, interval[0])}, {number(metric, interval[1])}]" if interval else "",
            self._place(table, entry, metric),
            _mark(contrast),
        )

    def _place(self, table: Table, entry: SystemScores, metric: Metric) -> int:
        """By the digits shown, so that equal figures look equal. A column of equal figures has no best."""
        if not metric.is_score:
            return 0
        shown = {each: metric.gain(float(self.view.number(metric, each.mean(metric)))) for each in table.having(metric)}
        order = sorted({*shown.values()}, reverse=True)
        return order.index(shown[entry]) + 1 if len(order) > 1 else 0


def _mark(contrast: Contrast | None) -> str:
    if contrast is None or not contrast.significant:
        return ""
    return BETTER if contrast.better else WORSE
