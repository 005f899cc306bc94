"""The table of scores: a row for each system, with ranks, marks of significance, differences and quoted figures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from ....core.plurals import counted
from ....metrics import Metric
from ...analysis import contrasts
from ...analysis.names import built_in, is_variant
from ...analysis.results import SystemScores, Table
from ...analysis.view import View, named, one_named
from ...config.layout import Layout
from .. import notes, published
from ..latex_labels import latex_label
from ..model import Cell, Column, ReportTable, Row, Section, columns, distinct
from ..table_warnings import table_warnings
from ..writers import default_notes
from .score_cells import ScoreCells

_DIFFERENCE, _GAIN = "Δ", "Gain"

Entries = Mapping[Table, SystemScores]
"""One system's scores, in each of the tables that stand side by side."""
CellOf = Callable[[Table, Metric], Cell]


def score_tables(tables: Sequence[Table], unfiltered: Sequence[Table], view: View, format: str) -> list[ReportTable]:
    """A layout makes one table of everything. Otherwise LaTeX has datasets side by side, and the others apart."""
    groups: dict[object, list[Table]] = {}
    for table in tables:
        key = (table.task.name, table.protocol) if format == "latex" else table
        groups.setdefault(None if view.layout else key, []).append(table)
    return [_ScoreTable(group, view, format).build(unfiltered) for group in groups.values()]


class _ScoreTable:
    """Of one or more tables side by side. Their comparisons are one family for Holm's correction."""

    def __init__(self, tables: Sequence[Table], view: View, format: str) -> None:
        self._tables, self._view, self._names, self._format = tables, view, view.names, format
        self._layout = view.layout or Layout()
        self._is_latex = format == "latex"
        self._is_short = (view.notes or default_notes(format)) == "short"
        self._columns = [(table, metric) for table in tables for metric in view.columns(table)]
        self._scores = ScoreCells(tables, view, view.errors or ("none" if self._is_latex else "se"))
        self._bases = self._entries_named(self._layout.differences)
        self._ours = self._entries_named(self._layout.gain)
        self._quoted = published.figures(tables, view)

    def build(self, unfiltered: Sequence[Table]) -> ReportTable:
        tables, view, first = self._tables, self._view, self._tables[0]
        sections = list(self._sections())
        title = self._method() if self._is_latex else "; ".join(map(self._names.title, tables))
        title_has_method = self._format == "table" or (self._is_latex and not self._layout.caption)
        return ReportTable(
            title,
            list(self._headings()),
            sections,
            legend=distinct(self._legend()),
            warnings=[
                f"{self._names.title(table)}: {warning}" if len(tables) > 1 else warning
                for table in tables
                for warning in table_warnings(table, unfiltered, view)
            ],
            notes=distinct(
                [
                    None if title_has_method else self._method(),
                    self._scores.test(short=False) if self._is_short else None,
                    *(caveat for table in tables if view.published for caveat in published.caveats(table)),
                    *notes.on_runs(tables, view),
                ]
            ),
            signatures=[table.signature for table in tables],
            topic=notes.topic(first),
            label=latex_label(tables, view),
        )

    def _entries_named(self, name: str | None) -> Entries:
        return {table: entry for table in self._tables if name and (entry := one_named(name, table))}

    def _headings(self) -> Iterator[Column]:
        yield from (
            columns("text", "System") if self._is_latex else [Column("system", "text"), Column("seeds", "number")]
        )
        has_protocols = len({table.protocol for table in self._tables}) > 1
        for table, metric in self._columns:
            span = f"{self._names.data(table)}, {table.protocol}" if has_protocols else self._names.data(table)
            yield Column(self._names.metric(metric), "score", span)
            if table in self._bases and metric.is_score:
                yield Column(_DIFFERENCE, "difference", span)

    def _sections(self) -> Iterator[Section]:
        for group, systems in groupby(self._systems(), self._group):
            yield Section(list(self._rows(list(systems))), "" if group is None else self._layout.groups[group].name)
        if self._layout.gain:
            yield Section([Row(self._cells(_GAIN, "", self._gain))])
        for source, figures in self._quoted.items():
            rows = [self._quoted_row(system, printed) for system, printed in figures.items()]
            yield Section(rows, f"Quoted from {source}", is_quoted=True)

    def _systems(self) -> list[Entries]:
        """In the order that was asked for, or else with the trivial baselines last."""
        by_label: dict[str, dict[Table, SystemScores]] = {}
        for table in self._tables:
            for entry in table.entries:
                by_label.setdefault(entry.label, {})[table] = entry

        def place(entries: Entries) -> int:
            asked = (number for number, name in enumerate(self._view.systems) if _is_named(name, entries))
            return next(asked, all(entry.trivial for entry in entries.values()))

        return sorted(by_label.values(), key=place)

    def _group(self, entries: Entries) -> int | None:
        """The place of the layout's group that has this system."""
        groups = enumerate(self._layout.groups)
        return next((number for number, group in groups if any(_is_named(n, entries) for n in group.systems)), None)

    def _rows(self, systems: Sequence[Entries]) -> Iterator[Row]:
        """Under `DCRS`, `DCRS w/o SAI` is an indented `w/o SAI`."""
        above = None
        for entries in systems:
            entry = next(iter(entries.values()))
            name = self._names.system(entry)
            if above and name.startswith(f"{above} w/") and name not in self._layout.latex_names:
                yield Row(self._measured(name.removeprefix(f"{above} "), entries), indented=True)
            else:
                known = built_in("systems").get(entry.record.system) if self._layout.cite else None
                yield Row(self._measured(name, entries), cite=known.cite if known else ())
                above = name

    def _measured(self, name: str, entries: Entries) -> list[Cell]:
        return self._cells(
            name,
            "/".join(distinct(str(len(entry.seeds)) for entry in entries.values())),
            lambda table, metric: self._scores.score(entries.get(table), table, metric),
            lambda table, metric: self._difference(entries.get(table), self._bases[table], metric),
        )

    def _quoted_row(self, name: str, figures: Mapping[tuple[Table, Metric], str]) -> Row:
        def figure(table: Table, metric: Metric) -> Cell:
            printed = figures.get((table, metric))
            return Cell(printed) if printed else self._scores.missing("the source gives no figure")

        return Row(self._cells(name, "quoted", figure))

    def _cells(self, name: str, seeds: str, score: CellOf, difference: CellOf | None = None) -> list[Cell]:
        """One for each of `_headings`."""
        cells = [Cell(name)] if self._is_latex else [Cell(name), Cell(seeds)]
        for table, metric in self._columns:
            cells.append(score(table, metric))
            if table in self._bases and metric.is_score:
                cells.append(difference(table, metric) if difference else Cell(""))
        return cells

    def _difference(self, entry: SystemScores | None, base: SystemScores, metric: Metric) -> Cell:
        if entry is None or entry is base or not (entry.values(metric) and base.values(metric)):
            return Cell("")
        gap = entry.mean(metric) - base.mean(metric)
        return Cell(_signed(gap, self._view.number(metric, abs(gap))))

    def _gain(self, table: Table, metric: Metric) -> Cell:
        """Over the best baseline, which is any row but the system, its variants and the rest of its group."""
        ours = self._ours.get(table)
        if ours is None or not metric.is_score or not ours.values(metric):
            return Cell("")
        groups = {entries[table]: self._group(entries) for entries in self._systems() if table in entries}
        has_groups = len({*groups.values()}) > 1
        baselines = [
            entry
            for entry in table.having(metric)
            if entry is not ours and not is_variant(entry, ours) and not (has_groups and groups[entry] == groups[ours])
        ]
        rival = next(iter(contrasts.ranked(baselines, metric)), None)
        best = rival.mean(metric) if rival and not rival.is_untrained else 0
        if not best:
            return self._scores.missing("there is no baseline's score to divide by")
        gain = metric.gain(ours.mean(metric) - best) / abs(best)
        return Cell(_signed(gain, f"{abs(gain):.1%}"))

    def _method(self) -> str:
        """The task, the protocol, the preset and the seeds."""
        sizes: dict[str, list[str]] = {}
        for table in self._tables:
            what = f"{table.task.title} under the {table.protocol} protocol ({table.task.protocols[table.protocol]}"
            sizes.setdefault(what, []).append(f"{table.n:,}")
        entries = [entry for table in self._tables for entry in table.entries]
        presets = sorted({entry.record.preset for entry in entries if entry.record.preset})
        seeds = sorted({len(entry.seeds) for entry in entries if not entry.trivial or len(entry.seeds) > 1} or {1})
        runs = counted(seeds[0], "seed") if len(seeds) == 1 else f"{seeds[0]} to {seeds[-1]} seeds"
        runs = runs if seeds == [1] else f"mean of {runs}"
        sentences = [f"{what}; n = {' and '.join(counts)})." for what, counts in sizes.items()]
        return " ".join([*sentences, f"Preset: {', '.join(presets)}; {runs}." if presets else f"{runs.capitalize()}."])

    def _legend(self) -> Iterator[str | None]:
        yield from self._scores.legend(short=self._is_short)
        for base in list(self._bases.values())[:1]:
            yield f"{_DIFFERENCE}: difference from {self._names.system(base)}."
        for ours in list(self._ours.values())[:1]:
            yield f"{_GAIN}: {self._names.system(ours)} relative to the column's best baseline."
        if self._is_short and self._quoted:
            yield "Quoted figures were not run or tested here."
            yield from (published.sample_warning(table, self._view) for table in self._tables)
        yield from notes.on_columns(self._tables, self._view)


def _is_named(name: str, entries: Entries) -> bool:
    return any(entry in named(name, table.entries) for table, entry in entries.items())


def _signed(value: float, size: str) -> str:
    """A size that rounds to 0 has no sign."""
    if not size.strip("0.%"):
        return size
    return f"+{size}" if value > 0 else f"-{size}"
