"""`report`: the scores of stored runs."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...datasets.common.errors import InputError, require_known
from ..analysis.results import Results, gather, stored_runs
from ..analysis.view import View
from ..config.defaults import DEFAULT_OUT
from . import latex, text
from .by_slice import BySlice
from .csv_text import as_csv
from .example_rows import example_rows
from .grid import Grid
from .rows import score_rows
from .sheets import render_sheets
from .unresolved import Unresolved

if TYPE_CHECKING:
    import pandas

_FORMATS = ("table", "markdown", "csv", "json", "latex", "html")
_DATA_FORMATS = ("csv", "json")


class Report:
    """Scores of several runs, as `report`, `run` and `score` return them. Printing it gives the tables.

    Attributes:
        failures: A sentence for each run that failed or is unfinished.
        omissions: A sentence for all that the tables leave out: the failures, and protocols that a run cannot meet.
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
    ) -> None:
        self._view, self._tables, self._per_example = view, view.select(results.tables), per_example
        self._whole = {table.signature: table for table in results.tables}
        self._grids = {table: Grid([table], self._whole, view) for table in self._tables}
        refusals = [why for at, why in results.refusals if None in (at, view.protocol) or at == view.protocol]
        self.failures = results.failures
        self.omissions = [*dict.fromkeys(refusals), *self.failures]
        self.reused = list(results.reused)
        self._by = by
        self._listing: BySlice | Unresolved | None = None
        if unresolved:
            self._listing = Unresolved(self._tables)
        elif by and self._tables and not per_example:
            self._listing = BySlice(self._tables, view, by)

    def __bool__(self) -> bool:
        return bool(self._tables)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each system, dataset, task, protocol and metric. With `per_example`, one for each example.

        With `by`, each also has its `slice`. With `unresolved`, there is one for each name.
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
            format: `table`, which is the default, `markdown`, `csv`, `json`, `latex` or `html`. With `per_example`
                it is `csv`, which is then the default, or `json`.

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
        if self._listing:
            return render_sheets(list(self._listing.sheets()), format)
        shown = self._view.shown(self._tables)
        if format == "latex":
            joined = [Grid(tables, self._whole, self._view, "none") for tables in latex.side_by_side(shown)]
            return latex.as_latex(joined, self.omissions)
        grids = [self._grids[table] for table in shown]
        if format == "html":
            from .html_page import as_html

            return as_html(grids, self.omissions)
        return text.as_markdown(grids, self.omissions) if format == "markdown" else text.as_text(grids, self.omissions)

    def figures(self, folder: str | Path) -> list[Path]:
        """Write every figure that the runs have data for, as PDF and PNG.

        Args:
            folder: Where they go. It is made if need be.

        Returns:
            The files that were written.

        Raises:
            InputError: If a file cannot be written.
        """
        from .charts import charts
        from .figures import write_figure

        drawn = charts(self._view.shown(self._tables), self._view)
        return [file for chart in drawn for file in write_figure(chart, Path(folder))]

    def __str__(self) -> str:
        return self.render()

    @cached_property
    def _score_rows(self) -> list[dict[str, Any]]:
        return self._listing.rows if self._listing else score_rows(self._grids.values())

    @cached_property
    def _example_rows(self) -> list[dict[str, Any]]:
        return example_rows(self._tables, self._view, self._by)


def report(
    folder: str | Path = DEFAULT_OUT,
    *,
    protocol: str | None = None,
    datasets: str | Sequence[str] | None = None,
    tasks: str | Sequence[str] | None = None,
    systems: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    reference: str | None = None,
    test: str | None = None,
    digits: int | None = None,
    errors: str | None = None,
    published: bool = False,
    all_versions: bool = False,
    per_example: bool = False,
    by: str | None = None,
    unresolved: bool = False,
) -> Report:
    """Score every finished run under a folder. A list may be one text with commas.

    Args:
        folder: Searched for runs, at any depth.
        protocol: Only `standard`, `novel` or `paper`.
        datasets: Only these datasets.
        tasks: Only these tasks.
        systems: Only these rows, in this order, by name or label.
        metrics: These columns, in place of each task's usual ones: `recall@20`, `bleu-4`, or `file.py:Class`.
        reference: Test every row against this system. By default each column's best is tested against its second.
        test: `dialogues` (the default) or `seeds`: the noise that the tests cover.
        digits: The decimals to print. The default is 4.
        errors: `se` for standard errors over seeds, `ci` for 95% intervals over dialogues, or `none`.
        published: Add the figures that papers give.
        all_versions: Keep the runs that newer code, prompts or data have replaced.
        per_example: Make the report's rows one for each example, in place of one for each score.
        by: Give the scores for each `turn`, each filter `key`, or each value of a field of the dialogues.
        unresolved: List the names in the rankings that are unknown, ambiguous or repeated, in place of the scores.

    Returns:
        The scores, to print, render or turn into a data frame.

    Raises:
        InputError: If there are no such runs, a name is unknown, a run is damaged, or a plug-in metric fails.
    """
    view = View.of(
        {
            "protocol": protocol,
            "datasets": datasets,
            "tasks": tasks,
            "systems": systems,
            "metrics": metrics,
            "reference": reference,
            "test": test,
            "digits": digits,
            "errors": errors,
            "published": published,
        }
    )
    if unresolved and (by or per_example):
        raise InputError("--unresolved lists names, and no scores. Leave out --by and --per-example.")
    results = gather(stored_runs(folder), view.metrics, all_versions=all_versions)
    result = Report(results, view, per_example=per_example, by=by, unresolved=unresolved)
    if not result:
        reasons = " ".join(result.omissions) or "Their tasks do not have it."
        raise InputError(f"No run under {folder} has {view.protocol or 'any'} scores. {reasons}")
    return result
