"""A config's runs, and then its tables, figures, appendix and references, as files for a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...datasets import InputError, load
from ...systems.progress import Progress
from ..analysis.names import DisplayNames, built_in
from ..analysis.results import Results, gather, stored_runs
from ..analysis.view import View
from ..config.layout import StudyTable
from ..config.run_config import RunConfig
from ..reports import bibliography
from ..reports.kinds.datasets import dataset_statistics
from ..reports.model import Document, with_layout
from ..reports.report import Report
from ..reports.writers import render
from ..run.run import results_of
from ..store.output import write
from .figures import figure_float, panels_of, view_of

_APPENDIX, _PREVIEW, _REFERENCES = "appendix", "preview", "references"
_FORMATS = {"tex": "latex", "md": "markdown"}
_PREAMBLE = (
    r"\documentclass[twocolumn]{article}",
    r"\usepackage[textwidth=7in,textheight=9in,columnsep=0.33in]{geometry}",
    r"\usepackage{booktabs,graphicx}",
)


class Made(NamedTuple):
    files: list[Path]
    warnings: list[str]
    failures: Sequence[str]


class Paper:
    def __init__(self, config: RunConfig) -> None:
        """Raises `InputError` for the mistakes in its tables and figures that can be seen before anything is run."""
        self._config = config
        names = [*(part.name for part in config.tables), *(part.name for part in config.figures), _APPENDIX, _PREVIEW]
        if len({name.lower() for name in names}) < len(names):
            raise InputError(f"Tables and figures need names of their own, and none is {_APPENDIX} or {_PREVIEW}.")
        labels = [part.label for part in (*config.tables, *config.figures) if part.label]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"Two tables or figures have the label {twice[0]}. Give each its own.")
        self._views = {table.name: self._view_of(table) for table in config.tables}
        views = [*self._views.values(), *map(view_of, config.figures)]
        self._metrics = list({metric.name: metric for view in views for metric in view.metrics}.values())
        self._warnings: list[str] = []
        self._cited: list[str] = []

    def make(self, folder: Path, progress: Progress, *, stored: bool) -> Made:
        """With `stored`, nothing is run, and all the runs in the config's folder count. A failed run stops it."""
        results = self._results(progress, stored)
        if results.failures and not stored:
            return Made([], [], results.failures)
        files = dict(self._files(results))
        inputs = [rf"\input{{{name}}}" for name in files if name.endswith(".tex")]
        files[f"{_REFERENCES}.bib"] = bibliography.as_bibtex(self._cited)
        ending = [r"\clearpage\nocite{*}\bibliographystyle{plain}", rf"\bibliography{{{_REFERENCES}}}"]
        files[f"{_PREVIEW}.tex"] = "\n".join([*_PREAMBLE, r"\begin{document}", *inputs, *ending, r"\end{document}"])
        written = [write(folder / name, data + "\n" if isinstance(data, str) else data) for name, data in files.items()]
        return Made(written, list(dict.fromkeys(self._warnings)), results.failures)

    def _view_of(self, table: StudyTable) -> View:
        if (table.kind == "cases") != bool(table.cases):
            raise InputError(f"""The table {table.name} needs both kind = "cases" and its cases, or neither.""")
        try:
            return View.with_layout({}, table)
        except InputError as error:
            raise InputError(f"The table {table.name}: {error}") from error

    def _results(self, progress: Progress, stored: bool) -> Results:
        config = self._config
        if not config.systems:
            return Results([], [], [])
        if stored:
            runs = (run for run in stored_runs(config.out) if run.record.split == config.split)
            return self._in_order(gather(runs, self._metrics))
        return self._in_order(results_of(config, progress, self._metrics))

    def _in_order(self, results: Results) -> Results:
        """With its tables in the order of the config's datasets."""
        order = {Path(name).name.lower(): place for place, name in enumerate(self._config.datasets)}
        results.tables.sort(key=lambda table: order.get(table.record.dataset.lower(), len(order)))
        return results

    def _files(self, results: Results) -> Iterator[tuple[str, str | bytes]]:
        """A config that describes no table or figure gets those of `bench report`."""
        config = self._config
        for table in config.tables:
            if table.kind == "datasets":
                yield from self._statistics(table)
            else:
                yield from self._table(table.name, results, self._views[table.name], table.cases)
        if not config.tables and not config.figures:
            yield from self._table("tables", results, View())
        yield from self._figures(results)
        if results.tables:
            self._cited += bibliography.cited(results.tables, View())
            yield f"{_APPENDIX}.tex", Report(results, View(), appendix=True).render("latex")

    def _table(self, name: str, results: Results, view: View, cases: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
        if view.drop_unknown:
            paths = {run.folder.path for table in results.tables for entry in table.entries for run in entry.runs}
            again = [run for run in stored_runs(self._config.out) if run.folder.path in paths]
            results = self._in_order(results._replace(tables=gather(again, view.metrics, drop_unknown=True).tables))
        try:
            report = Report(results, view, cases=cases)
        except InputError as error:
            raise InputError(f"The table {name}: {error}") from error
        if not report:
            raise InputError(f"The table {name} has no scores. Check its protocol, and the config's systems.")
        self._warnings += [*report.omissions, *report.warnings("latex")]
        self._cited += bibliography.cited(view.select(results.tables), view)
        for ending, format in _FORMATS.items():
            yield f"{name}.{ending}", report.render(format)

    def _statistics(self, table: StudyTable) -> Iterator[tuple[str, str]]:
        datasets = [load(name, self._config.data_dir) for name in table.datasets or self._config.datasets]
        if not datasets:
            raise InputError(f"The table {table.name} is about datasets, and the config names none.")
        statistics = dataset_statistics(datasets, DisplayNames(renamed=table.plain_names))
        document = Document(with_layout(statistics.tables, table), notes=self._views[table.name].notes)
        known = (built_in("datasets").get(dataset.name) for dataset in datasets)
        self._cited += [key for entry in known if entry for key in entry.cite]
        for ending, format in _FORMATS.items():
            yield f"{table.name}.{ending}", render(document, format)

    def _figures(self, results: Results) -> Iterator[tuple[str, str | bytes]]:
        from ..reports.figures.charts import charts
        from ..reports.figures.drawing import is_wide, picture

        drawn = {figure.name: panels_of(figure, results.tables) for figure in self._config.figures}
        for figure in self._config.figures:
            yield f"{figure.name}.tex", figure_float(figure, drawn[figure.name], wide=is_wide(drawn[figure.name]))
        if not self._config.tables and not drawn:
            view = View().with_display_names(results.tables)
            drawn = {chart.name: [chart] for chart in charts(view.shown(results.tables), view)}
        for name, panels in drawn.items():
            for format in ("pdf", "png"):
                yield f"{name}.{format}", picture(panels, format)
