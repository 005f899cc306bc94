"""`Report`: scores that can be printed, rendered in any format, or drawn."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError, require_known, unknown
from ...core.plurals import counted
from ..analysis.names import built_in
from ..analysis.results import Results, Table
from ..analysis.view import View
from . import bibliography, judge_notes, provenance, size_notes, text
from .appendix import Appendix
from .arrangement import Arrangement
from .by_slice import BySlice
from .cases import Cases
from .csv_text import as_csv
from .example_rows import example_rows
from .grid import Grid
from .latex.scores import as_latex
from .rows import score_rows
from .sheets import READING_FORMATS, render_sheets
from .unresolved import Unresolved

if TYPE_CHECKING:
    import pandas

_DATA_FORMATS = ("csv", "json")
_FORMATS = (*READING_FORMATS, *_DATA_FORMATS, "bibtex")


class Report:
    """Scores of several runs, as `report`, `run` and `score` return them. Printing it gives the tables.

    Attributes:
        failures: A sentence for each run that failed or is unfinished.
        omissions: A sentence for all that the tables leave out: the failures, protocols that a run cannot meet,
            and metrics that were asked for and that a table lacks.
        reused: From `run` and `score`, a sentence for each system that reused earlier work, with its date.
    """

    def __init__(
        self,
        results: Results,
        view: View,
        *,
        per_example: bool = False,
        by: str | None = None,
        unresolved: bool = False,
        cases: Sequence[str] = (),
        appendix: bool = False,
    ) -> None:
        self._view, self._tables, self._per_example = view, view.select(results.tables), per_example
        self._whole = {table.signature: table for table in results.tables}
        self._grids = {table: Grid([table], self._whole, view) for table in self._tables}
        refusals = [why for at, why in results.refusals if None in (at, view.protocol) or at == view.protocol]
        self.failures = results.failures
        self.omissions = [*dict.fromkeys([*refusals, *view.absent(results.tables)]), *self.failures]
        self.reused = list(results.reused)
        self._by = by
        self._arrangements: dict[str, list[Arrangement]] = {}
        self._listing: BySlice | Unresolved | Cases | Appendix | None = None
        _require_named(view, results.tables)
        if cases and self._tables:
            self._listing = Cases([*view.shown(self._tables), *self._tables], cases)
        elif appendix:
            self._listing = Appendix(self._tables)
        elif unresolved:
            self._listing = Unresolved(self._tables)
        elif by and self._tables and not per_example:
            self._listing = BySlice(self._tables, view, by)

    def __bool__(self) -> bool:
        return bool(self._tables)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each system, dataset, task, protocol and metric. With `per_example`, one for each example.

        With `by`, each also has its `slice`. With `unresolved`, `cases` or `appendix`, they are those lists.
        """
        return self._example_rows if self._per_example else self._score_rows

    def to_frame(self, *, per_example: bool | None = None) -> "pandas.DataFrame":
        """Give the rows as a pandas data frame.

        Args:
            per_example: True for a row for each example, system, seed and protocol, with the label, the prediction and
                a column for each metric. False for a row for each score. The default is that of `rows`.

        Returns:
            The frame, in which a blank score is NaN.
        """
        import pandas

        by_example = self._per_example if per_example is None else per_example
        frame = pandas.DataFrame(self._example_rows if by_example else self._score_rows)
        metrics = {metric.name for table in self._tables for metric in self._view.columns(table)}
        return frame.astype({name: float for name in frame.columns if by_example and name in metrics})

    def render(self, format: str | None = None) -> str:
        """Give the report as text.

        Args:
            format: `table`, which is the default, `markdown`, `csv`, `json`, `latex`, `html` or `bibtex`. With
                `per_example` it is `csv`, which is then the default, or `json`.

        Returns:
            The text, with no line break at its end.

        Raises:
            InputError: If there is no such format.
        """
        format = (format or ("csv" if self._per_example else "table")).lower()
        require_known("format", [format], _FORMATS)
        if format in _DATA_FORMATS:
            return as_csv(self.rows) if format == "csv" else json.dumps(self.rows, indent=2)
        if self._per_example:
            raise InputError(f"--per-example gives csv or json, not {format}. Change --format, or --output's ending.")
        view = self._view_for(format)
        if format == "bibtex":
            return bibliography.as_bibtex(bibliography.cited(view.shown(self._tables), view))
        if self._listing:
            sheets = [sheet.laid_out(view.layout, number) for number, sheet in enumerate(self._listing.sheets(view))]
            return render_sheets(sheets, format, view.notes)
        tables = self._arranged(format)
        if format == "latex":
            return as_latex(tables, self._publishable_omissions())
        omissions = self.omissions if view.notes in (None, "full") else []
        if format == "html":
            from .html_page import as_html

            return as_html(tables, omissions, list(self._whole.values()))
        return {"markdown": text.as_markdown, "table": text.as_text}[format](tables, omissions)

    def warnings(self, format: str = "table") -> list[str]:
        """Give the warnings that `render` does not print in this format, such as all those of a LaTeX table.

        Args:
            format: As for `render`.

        Returns:
            A sentence for each. The command prints them on standard error.
        """
        format = format.lower()
        if format in _DATA_FORMATS:
            return self._blanks()
        if self._listing or self._per_example or format not in READING_FORMATS:
            return []
        found = []
        for table in self._arranged(format):
            about = "" if len(table.tables) > 1 else f"{table.grid.view.names.title(table.tables[0])}: "
            found += [about + warning for warning in table.grid.warnings if warning not in table.warnings]
            if table.amount == "none":
                found += size_notes.of_tables(table.tables, table.grid.view)
                found += judge_notes.of_tables(table.tables, table.grid.view)
        return found

    def figures(self, folder: str | Path) -> list[Path]:
        """Write every figure that the runs have data for, as PDF and PNG.

        Args:
            folder: Where they go. It is made if need be.

        Returns:
            The files that were written.

        Raises:
            InputError: If a file cannot be written.
        """
        from .figures.charts import charts
        from .figures.files import write_figure

        drawn = charts(self._view.shown(self._tables), self._view_for("html"), list(self._whole.values()))
        return [file for chart in drawn for file in write_figure(chart, Path(folder))]

    def __str__(self) -> str:
        return self.render()

    def _publishable_omissions(self) -> list[str]:
        """The failures are only counted, since an error's text can name any server or file."""
        failed = [f"Failed or unfinished, and left out: {counted(len(self.failures), 'run')}."] if self.failures else []
        return [*(omission for omission in self.omissions if omission not in self.failures), *failed]

    def _blanks(self) -> list[str]:
        """Why metrics that were asked for are blank. In CSV and JSON those have no row."""
        entries = (entry for table in self._tables for entry in table.entries)
        said = (f"{entry.label}: {why}" for entry in entries for why in provenance.blanks(entry, self._view.metrics))
        return list(dict.fromkeys(said))

    def _view_for(self, format: str) -> View:
        """The terminal has the names that are typed in commands, unless there is a layout."""
        if format == "table" and not self._view.layout:
            return self._view
        return self._view.with_display_names(self._whole.values())

    def _arranged(self, format: str) -> list[Arrangement]:
        """A layout makes one table of everything. Otherwise LaTeX has datasets side by side, and the others apart."""
        if format not in self._arrangements:
            view, is_latex = self._view_for(format), format == "latex"
            groups: dict[object, list[Table]] = {}
            for table in view.shown(self._tables):
                together = (table.about.task, table.protocol) if is_latex else table
                groups.setdefault(None if view.layout else together, []).append(table)
            grids = (Grid(tables, self._whole, view, "none" if is_latex else "se") for tables in groups.values())
            self._arrangements[format] = [Arrangement(grid, "short" if is_latex else "full") for grid in grids]
        return self._arrangements[format]

    @cached_property
    def _score_rows(self) -> list[dict[str, Any]]:
        return self._listing.rows if self._listing else score_rows(self._grids.values())

    @cached_property
    def _example_rows(self) -> list[dict[str, Any]]:
        return example_rows(self._tables, self._view, self._by)


def _require_named(view: View, tables: Sequence[Table]) -> None:
    """Refuse a name in a layout that is for nothing, since it is probably mistyped."""
    if not view.layout or not view.layout.names:
        return
    known = {*built_in("systems"), *built_in("datasets")}
    for table in tables:
        known |= {table.about.dataset, *(name for m in view.columns(table) for name in (m.name, m.heading))}
        known |= {name for entry in table.entries for name in (entry.label, entry.label.partition(" [")[0])}
    if strays := sorted(view.layout.names.keys() - {each.casefold() for each in known}):
        raise InputError(f"The layout's names: {unknown('system, dataset or metric', strays[0], known)}")
