"""`report`: the scores of stored runs."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..datasets.errors import InputError, unknown
from .defaults import DEFAULT_OUT
from .options import write
from .reports import latex, records, text
from .reports.grid import Grid
from .results import Results, gather, stored_runs
from .view import View

_FORMATS = ("table", "markdown", "csv", "json", "latex", "html")


class Report:
    """Scores of several runs. Printing it gives the tables."""

    def __init__(self, results: Results, view: View) -> None:
        self._view, self._tables = view, view.select(results.tables)
        self._whole = {table.signature: table for table in results.tables}
        self._grids = {table: Grid([table], self._whole, view) for table in self._tables}
        self.failures = results.failures
        """A sentence for each run that failed or is unfinished."""
        self.omissions = list(
            {why: None for at, why in results.refusals if None in (at, view.protocol) or at == view.protocol}
        )
        """A sentence for all that the tables leave out: the failures, and protocols that a run cannot meet."""
        self.omissions += self.failures
        self.reused = list(results.reused)
        """From `run` and `score`: a sentence for each system that reused earlier work, with its date."""

    def __bool__(self) -> bool:
        return bool(self._tables)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One for each system, dataset, task, protocol and metric."""
        return records.rows(self._grids.values())

    def render(self, format: str = "table") -> str:
        shown = self._view.shown(self._tables)
        grids = [self._grids[table] for table in shown]
        match format.lower():
            case "table":
                return text.as_text(grids, self.omissions)
            case "markdown":
                return text.as_markdown(grids, self.omissions)
            case "csv":
                return records.as_csv(self.rows)
            case "json":
                return json.dumps(self.rows, indent=2)
            case "latex":
                joined = [Grid(tables, self._whole, self._view, "none") for tables in latex.side_by_side(shown)]
                return latex.as_latex(joined, self.omissions)
            case "html":
                from .reports.page import as_html

                return as_html(grids, self.omissions)
        raise unknown("format", format, _FORMATS)

    def figures(self, folder: str | Path) -> list[Path]:
        """Write every figure that the runs have data for, as PDF and PNG."""
        from .reports.charts import charts
        from .reports.drawing import picture

        return [
            write(Path(folder, f"{chart.name}.{format}"), picture(chart, format))
            for chart in charts(self._view.shown(self._tables), self._view)
            for format in ("pdf", "png")
        ]

    def __str__(self) -> str:
        return self.render()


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
) -> Report:
    """Score every finished run under `folder`. The arguments are `bench report`'s flags."""
    view = View.of(View.among(locals()))
    result = Report(gather(stored_runs(folder), all_versions=all_versions), view)
    if not result:
        reasons = " ".join(result.omissions) or "Their tasks do not have it."
        raise InputError(f"No run under {folder} has {view.protocol or 'any'} scores. {reasons}")
    return result
