"""`report`, and the `Report` that it returns: scores that can be printed, rendered in any format, or drawn."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ...core.errors import InputError, require_known
from ...core.libraries import require_library
from ...core.plurals import counted
from ..analysis.results import Results
from ..analysis.splits import results_of_one_split
from ..analysis.view import View
from ..config.arguments import (
    Annotations,
    Listings,
    OneSplit,
    ReportArguments,
    Scores,
    Statistics,
    Systems,
    Tables,
    UnknownTitles,
)
from ..config.declaring import takes
from ..config.layout import read_layout
from . import bibliography, notes
from .kinds.appendix import Appendix
from .kinds.cases import Cases
from .kinds.examples import example_rows
from .kinds.score_rows import score_rows
from .kinds.scores import score_tables
from .kinds.slices import Slices
from .kinds.unresolved import Unresolved
from .model import DataRow, Document, ReportTable, distinct, with_layout
from .table_warnings import table_warnings
from .writers import DATA_FORMATS, FORMATS, default_notes, render

if TYPE_CHECKING:
    import pandas


class _Listing(Protocol):
    """A kind of report that takes the place of the table of scores."""

    @property
    def rows(self) -> list[DataRow]: ...

    def tables(self, view: View) -> Iterable[ReportTable]: ...


class Report:
    """Scores of several runs, as `report`, `run` and `score` return them. Printing it gives the tables.

    Attributes:
        failures: A sentence for each run that failed or is unfinished.
        omissions: A sentence for all that the tables leave out: the failures, protocols that a run cannot meet,
            and metrics that were asked for and that a table lacks.
        prints_omissions: Whether the printed text ends with them.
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
        self._view, self._per_example, self._by = view, per_example, by
        self._unfiltered, self._tables = results.tables, view.select(results.tables)
        self._shown = view.shown(self._tables)
        view.require_layout_names(results.tables)
        self._listing: _Listing | None = None
        if cases and self._tables:
            self._listing = Cases([*self._shown, *self._tables], cases)
        elif appendix:
            self._listing = Appendix(self._tables)
        elif unresolved:
            self._listing = Unresolved(self._tables)
        elif by and self._tables and not per_example:
            self._listing = Slices(self._tables, view, by)
        refusals = (why for at, why in results.refusals if None in (at, view.protocol) or at == view.protocol)
        self._not_scored = distinct([*refusals, *view.absent(results.tables)])
        self.failures = results.failures
        self.omissions = [*self._not_scored, *self.failures]
        self.prints_omissions = not self._listing and view.notes in (None, "full")
        self.reused = list(results.reused)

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
        require_library("pandas", "A data frame")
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
        require_known("format", [format], (*FORMATS, "bibtex"))
        if format in DATA_FORMATS:
            return render(Document(rows=self.rows), format)
        if self._per_example:
            raise InputError(f"--per-example gives csv or json, not {format}. Change --format, or --output's ending.")
        if format == "bibtex":
            return bibliography.as_bibtex(bibliography.cited(self._shown, self._view))
        return render(self._document(format), format)

    def warnings(self, format: str = "table") -> list[str]:
        """Give the warnings that `render` does not print in this format, such as all those of a LaTeX table.

        Args:
            format: As for `render`.

        Returns:
            A sentence for each. The command prints them on standard error.
        """
        format = format.lower()
        view, entries = self._view_for(format), (entry for table in self._tables for entry in table.entries)
        if format in DATA_FORMATS:  # a metric that is blank has no row there
            return distinct(f"{row.label}: {why}" for row in entries for why in notes.on_blanks(row, view.metrics))
        amount = view.notes or default_notes(format)
        if self._listing or self._per_example or format not in FORMATS or amount == "full":
            return []
        warnings = [
            f"{view.names.title(table)}: {warning}"
            for table in self._shown
            for warning in table_warnings(table, self._unfiltered, view)
        ]
        return warnings + (notes.on_columns(self._shown, view) if amount == "none" else [])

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
        from .figures.drawing import write_figure

        drawn = charts(self._shown, self._view_for("html"), self._unfiltered)
        return [file for chart in drawn for file in write_figure(chart, Path(folder))]

    def __str__(self) -> str:
        return self.render()

    def _view_for(self, format: str) -> View:
        """The terminal has the names that are typed in commands, unless there is a layout."""
        if format == "table" and not self._view.layout:
            return self._view
        return self._view.with_display_names(self._unfiltered)

    def _document(self, format: str) -> Document:
        view = self._view_for(format)
        if self._listing:
            layout = view.layout
            if layout and isinstance(self._listing, Appendix):  # its tables are not the one that the caption describes
                layout = layout.model_copy(update={"caption": None, "label": None, "wide": None})
            return Document(with_layout(self._listing.tables(view), layout), notes=view.notes)
        tables = with_layout(score_tables(self._shown, self._unfiltered, view, format), view.layout)
        document = Document(tables, omissions=self._omissions_in(format), notes=view.notes)
        if format != "html":
            return document
        from .figures.charts import charts
        from .figures.drawing import picture
        from .kinds.browser import browser_data

        figures = [(chart.title, picture([chart], "png")) for chart in charts(self._shown, view, self._unfiltered)]
        return document._replace(figures=figures, examples=[browser_data(table, view) for table in self._shown])

    def _omissions_in(self, format: str) -> list[str]:
        """LaTeX only counts the failures, since it is published, and an error's text can name any server or file."""
        if format == "latex":
            failed = f"Failed or unfinished, and left out: {counted(len(self.failures), 'run')}."
            return [*self._not_scored, failed] if self.failures else self._not_scored
        if not self.prints_omissions:
            return []
        return self.omissions if format == "html" else [f"Note: {omission}" for omission in self.omissions]

    @cached_property
    def _score_rows(self) -> list[DataRow]:
        if self._listing:
            return self._listing.rows
        return [row for table in self._tables for row in score_rows(table, self._unfiltered, self._view)]

    @cached_property
    def _example_rows(self) -> list[DataRow]:
        return example_rows(self._tables, self._view, self._by)


@takes(ReportArguments)
def report(arguments: ReportArguments) -> Report:
    """Score the finished runs of one split under a folder. A list may be one text with commas.

    Returns:
        The scores, to print, render or turn into a data frame.

    Raises:
        InputError: If there are no such runs, a name is unknown, a run is damaged, or a plug-in metric fails.
    """
    layout = None if arguments.layout is None else read_layout(arguments.layout)
    view = View.with_layout(
        arguments.given(Tables, OneSplit, Systems, Scores, UnknownTitles, Statistics, Annotations), layout
    )
    lists = {"--unresolved": arguments.unresolved, "--cases": arguments.cases, "--appendix": arguments.appendix}
    slices = {"--by or --per-example": arguments.by or arguments.per_example}
    asked = [flag for flag, given in (lists | slices).items() if given]
    if len(asked) > 1:
        raise InputError(f"{asked[0]} lists no scores, and does not go with {asked[1]}. Keep one.")
    if arguments.metrics and any(lists.values()):
        raise InputError(f"{asked[0]} lists no scores, and does not go with --metrics. Keep one.")
    results, _ = results_of_one_split(arguments.folder, view, all_versions=arguments.all_versions)
    result = Report(results, view, **arguments.given(Listings))
    if not result:
        reasons = " ".join(result.omissions) or "Their tasks do not have it."
        raise InputError(f"No run under {arguments.folder} has {view.protocol or 'any'} scores. {reasons}")
    return result
