"""A study's figure: a panel for each metric and table, and the LaTeX that places it."""

from collections.abc import Sequence

from ...core.errors import InputError, unknown
from ..analysis.results import Table
from ..analysis.view import View
from ..config.layout import StudyFigure
from ..reports.figures.charts import Chart, charts_of, columns
from ..reports.figures.palette import Palette
from ..reports.writers.latex.escaping import escape

_MOST_PANELS = 16
_INTERVALS = "Error bars are 95% intervals over test dialogues."


def view_of(figure: StudyFigure) -> View:
    """Raises `InputError` for a protocol or a metric that is unknown."""
    return View.of(figure.model_dump(include={"protocol", "metrics", "systems"}), f"The figure {figure.name}")


def panels_of(figure: StudyFigure, everything: Sequence[Table]) -> list[Chart]:
    """Raises `InputError` if the runs have no data for the figure."""
    view = view_of(figure).with_display_names(everything, figure.plain_names)
    tables, palette = view.select(everything), Palette(everything, view.names)
    has_datasets = len({table.data for table in tables}) > 1
    panels: list[Chart] = []
    known: set[str] = set()
    for table in tables:
        for metric in view.columns(table) if view.metrics else [table.task.headline]:
            by_name = {chart.name: chart for chart in [columns(table, metric, view), *charts_of(table, metric, view)]}
            known |= by_name.keys()
            for chart in (by_name[name] for name in figure.chart if name in by_name):
                title = view.names.data(table) if has_datasets else ""
                panels.append(chart._replace(title=title, y_note="").coloured(palette))
    if missing := [name for name in figure.chart if name not in known]:
        raise InputError(f"The figure {figure.name}: {unknown('chart for these runs', missing[0], known)}")
    if len(panels) > _MOST_PANELS:
        raise InputError(f"The figure {figure.name} has {len(panels)} panels, and the limit is {_MOST_PANELS}.")
    return panels


def figure_float(figure: StudyFigure, panels: Sequence[Chart], *, wide: bool) -> str:
    kind = "figure*" if wide else "figure"
    has_intervals = any(point.interval for chart in panels for points in chart.series.values() for point in points)
    own_caption = figure.latex_caption or escape(figure.plain_caption)
    caption = f"{own_caption} {escape(_INTERVALS)}".strip() if has_intervals else own_caption
    return "\n".join(
        [
            r"% Needs \usepackage{graphicx}.",
            rf"\begin{{{kind}}}[tp]",
            rf"\centering\includegraphics[width=\linewidth]{{{figure.name}.pdf}}",
            rf"\caption{{{caption}}}",
            rf"\label{{{figure.label or f'fig:{figure.name}'}}}",
            rf"\end{{{kind}}}",
        ]
    )
