"""A grid as a reader sees it in any format: names, groups of rows, differences, a caption and notes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from ...core.plurals import counted
from ...metrics import Metric
from ..analysis.contrasts import ranked
from ..analysis.names import built_in, is_variant
from ..analysis.results import SystemScores, Table
from ..analysis.untrained import is_untrained
from ..analysis.view import named, one_named
from ..config.layout import Layout, Notes
from . import judge_notes, provenance, published, size_notes
from .grid import Cell, Grid, Row

DIFFERENCE = "Δ"
_GAIN = "Gain"


class Column(NamedTuple):
    span: str
    """The heading that it shares with its neighbours, such as the dataset."""
    heading: str
    is_difference: bool = False


class Line(NamedTuple):
    name: str
    seeds: str
    cells: list[Cell]
    indented: bool = False
    cite: Sequence[str] = ()


class Section(NamedTuple):
    kind: Literal["measured", "gain", "quoted"]
    title: str
    lines: list[Line]


class Arrangement:
    def __init__(self, grid: Grid, notes: Notes = "full") -> None:
        """`notes` is the format's default."""
        self.grid, self.tables, self._view, self._names = grid, grid.tables, grid.view, grid.view.names
        self.layout, self.amount = grid.view.layout or Layout(), grid.view.notes or notes
        self._bases = {table: _find(self.layout.differences, table) for table in self.tables}

    @cached_property
    def columns(self) -> list[Column]:
        found = []
        for table, metric in self.grid.columns:
            found.append(Column(self._span(table), self._names.metric(metric)))
            if self._bases[table] and metric.is_score:
                found.append(Column(self._span(table), DIFFERENCE, is_difference=True))
        return found

    @property
    def headings(self) -> list[str]:
        """For a format with one row of headings."""
        if len({column.span for column in self.columns}) == 1:
            return [column.heading for column in self.columns]
        return [each.heading if each.is_difference else f"{each.span}: {each.heading}" for each in self.columns]

    @cached_property
    def sections(self) -> list[Section]:
        found = [
            Section("measured", self.layout.groups[group].name if group is not None else "", self._lines(list(rows)))
            for group, rows in groupby(self.grid.rows, self._group)
        ]
        if self.layout.gain:
            gains = [self._gain(table, metric) for table, metric in self.grid.columns]
            found.append(Section("gain", "", [Line(_GAIN, "", self._widened(gains))]))
        for source, rows in self.grid.quoted.items():
            lines = [Line(row.label, "", self._widened(row.cells)) for row in rows]
            found.append(Section("quoted", f"Quoted from {source}", lines))
        return found

    @property
    def lines(self) -> list[Line]:
        return [line for section in self.sections for line in section.lines]

    @property
    def title(self) -> str:
        """The layout's caption, or else what was scored."""
        return self.layout.caption or "; ".join(map(self._names.title, self.tables))

    @property
    def method(self) -> str:
        """The task, the protocol, the preset and the seeds. It is the caption, unless the layout has one."""
        sizes: dict[str, list[str]] = {}
        for table in self.tables:
            what = f"{table.task.title} under the {table.protocol} protocol ({table.task.protocols[table.protocol]}"
            sizes.setdefault(what, []).append(f"{table.n:,}")
        entries = [entry for table in self.tables for entry in table.entries]
        presets = sorted({entry.record.preset for entry in entries if entry.record.preset})
        seeds = sorted({len(entry.seeds) for entry in entries if not entry.trivial or len(entry.seeds) > 1} or {1})
        runs = counted(seeds[0], "seed") if len(seeds) == 1 else f"{seeds[0]} to {seeds[-1]} seeds"
        runs = runs if seeds == [1] else f"mean of {runs}"
        sentences = [f"{what}; n = {' and '.join(own)})." for what, own in sizes.items()]
        return " ".join([*sentences, f"Preset: {', '.join(presets)}; {runs}." if presets else f"{runs.capitalize()}."])

    def legend(self, *, emphasis: bool) -> str:
        """One paragraph on how to read the table. `emphasis` says whether the format marks the best two."""
        if self.amount == "none":
            return ""
        is_ranked = emphasis and any(cell.place for row in self.grid.rows for cell in row.cells)
        parts = [
            "Best in bold, second underlined." if is_ranked else "",
            self.grid.legend(short=self.amount == "short"),
        ]
        if base := next(filter(None, self._bases.values()), None):
            parts.append(f"{DIFFERENCE}: difference from {self._names.system(base)}.")
        if ours := next(filter(None, (_find(self.layout.gain, table) for table in self.tables)), None):
            parts.append(f"{_GAIN}: {self._names.system(ours)} relative to the column's best baseline.")
        if self.amount == "short" and self.grid.quoted:
            parts.append("Quoted figures were not run or tested here.")
            parts += [published.sample_warning(table, self._view.columns(table)) or "" for table in self.tables]
        parts += size_notes.of_tables(self.tables, self._view)
        parts += judge_notes.of_tables(self.tables, self._view)
        return " ".join(dict.fromkeys(filter(None, parts)))

    @cached_property
    def provenance(self) -> list[str]:
        return [*self.grid.caveats, *provenance.notes(self.tables, self._view, judges=False)]

    @property
    def notes(self) -> list[str]:
        """Those to print under the table."""
        return self.provenance if self.amount == "full" else []

    @property
    def warnings(self) -> list[str]:
        """Those to print under the table. Otherwise the command gives them on standard error."""
        return self.grid.warnings if self.amount == "full" else []

    def _span(self, table: Table) -> str:
        has_protocols = len({each.protocol for each in self.tables}) > 1
        return f"{self._names.data(table)}, {table.protocol}" if has_protocols else self._names.data(table)

    def _group(self, row: Row) -> int | None:
        for number, group in enumerate(self.layout.groups):
            for name in group.systems:
                if any(entry in named(name, table.entries) for table, entry in row.entries.items()):
                    return number
        return None

    def _lines(self, rows: Sequence[Row]) -> list[Line]:
        """`DCRS w/o SAI` becomes `w/o SAI` under `DCRS`."""
        lines, above = [], None
        for row in rows:
            entry = next(iter(row.entries.values()))
            name, cells = self._names.system(entry), self._widened(row.cells, row)
            if above and name.startswith(f"{above} w/"):
                lines.append(Line(name.removeprefix(f"{above} "), row.seeds, cells, indented=True))
                continue
            known = built_in("systems").get(entry.record.system) if self.layout.cite else None
            lines.append(Line(name, row.seeds, cells, cite=known.cite if known else ()))
            above = name
        return lines

    def _widened(self, cells: Sequence[Cell], row: Row | None = None) -> list[Cell]:
        """With a cell for each column of differences, which is empty unless `row` is given."""
        return [
            each
            for cell, (table, metric) in zip(cells, self.grid.columns, strict=True)
            for each in (cell, *self._difference(row.entries.get(table) if row else None, table, metric))
        ]

    def _difference(self, entry: SystemScores | None, table: Table, metric: Metric) -> Iterator[Cell]:
        base = self._bases[table]
        if base is None or not metric.is_score:
            return
        if entry is None or entry is base or not (entry.values(metric) and base.values(metric)):
            yield Cell("")
        else:
            gap = entry.mean(metric) - base.mean(metric)
            yield Cell(_signed(gap, self._view.number(metric, abs(gap))))

    def _gain(self, table: Table, metric: Metric) -> Cell:
        """A baseline is any row but the system, its variants and the rest of its group."""
        ours = _find(self.layout.gain, table)
        if ours is None or not metric.is_score or not ours.values(metric):
            return Cell("")
        groups = {row.entries[table]: self._group(row) for row in self.grid.rows if table in row.entries}
        has_groups = len({*groups.values()}) > 1
        rivals = [
            entry
            for entry in table.having(metric)
            if entry is not ours and not is_variant(entry, ours) and not (has_groups and groups[entry] == groups[ours])
        ]
        rival = next(iter(ranked(rivals, metric)), None)
        best = rival.mean(metric) if rival and not is_untrained(rival) else 0
        if not best:
            return Cell()
        gain = metric.gain(ours.mean(metric) - best) / abs(best)
        return Cell(_signed(gain, f"{abs(gain):.1%}"))


def _find(name: str | None, table: Table) -> SystemScores | None:
    return one_named(name, table) if name else None


def _signed(value: float, size: str) -> str:
    """A size that rounds to 0 has no sign."""
    if not size.strip("0.%"):
        return size
    return f"+{size}" if value > 0 else f"-{size}"
