"""Draws charts with matplotlib, without a screen or global state."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .charts import Chart, Point

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a system's name is a dollar sign
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")  # safe for colour blindness
_MARKERS = "os^DvPX<"


def picture(chart: Chart, format: str) -> bytes:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        horizontal = chart.kind in ("dots", "bars")
        figure = Figure((4.8, 0.7 + 0.32 * len(chart.series[""]) if horizontal else 3.0))
        axes = figure.subplots()
        axes.set_title(chart.title, loc="left")
        if horizontal:
            _draw_horizontal(axes, chart)
        else:
            _draw_series(axes, chart)
        out = io.BytesIO()
        undated = {"CreationDate": None} if format == "pdf" else None
        figure.savefig(out, format=format, dpi=160, bbox_inches="tight", metadata=undated)
    return out.getvalue()


def _draw_horizontal(axes: Axes, chart: Chart) -> None:
    """Bars or dots, with a line for each system."""
    points = chart.series[""]
    places, values = range(len(points)), [point.y for point in points]
    if chart.kind == "bars":
        axes.barh(places, values, 0.6, xerr=_errors(points), color=_COLOURS[5], capsize=2)
        axes.axvline(0, color="black", linewidth=0.8)
    else:
        axes.errorbar(values, places, xerr=_errors(points), fmt="o", color=_COLOURS[0], capsize=3)
    axes.set_yticks(places, [textwrap.fill(str(point.x), 48) for point in points])
    axes.set_ylim(len(points) - 0.4, -0.6)
    axes.set_xlabel(chart.y_label)
    axes.locator_params(axis="x", nbins=6)
    axes.grid(axis="x")


def _draw_series(axes: Axes, chart: Chart) -> None:
    """Curves or a scatter plot, with a legend."""
    handles = [
        axes.errorbar(
            [point.x for point in points],
            [point.y for point in points],
            _errors(points) if any(point.interval for point in points) else None,
            color=_COLOURS[number % len(_COLOURS)],
            marker=_MARKERS[number % len(_MARKERS)],
            linestyle="-" if chart.kind == "curve" else "none",
            markersize=5,
            capsize=2,
        )
        for number, points in enumerate(chart.series.values())
    ]
    numbers = sorted({point.x for points in chart.series.values() for point in points if not isinstance(point.x, str)})
    if numbers and numbers[0] > 0 and numbers[-1] > 20 * numbers[0]:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    if numbers and chart.kind == "curve":
        axes.set_xticks(numbers, [f"{number:g}" for number in numbers])
    axes.set(xlabel=chart.x_label, ylabel=textwrap.fill(chart.y_label, 32))
    axes.grid(axis="y")
    axes.legend(handles, [textwrap.fill(name, 36) for name in chart.series], loc="upper left", bbox_to_anchor=(1, 1))


def _errors(points: Sequence[Point]) -> list[list[float]]:
    ends = [(point.y, *(point.interval or (point.y, point.y))) for point in points]
    return [[max(y - low, 0) for y, low, _ in ends], [max(high - y, 0) for y, _, high in ends]]
