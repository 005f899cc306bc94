"""Draws charts with matplotlib, at the size at which a two-column paper prints them."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from ...store.output import write
from .charts import Chart, Point

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a system's name is a dollar sign
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 7.5,
    "axes.titlesize": 8,
    "xtick.labelsize": 6.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
}
_COLUMN, PAGE, _PANEL_HEIGHT, _LINE = 3.3, 6.8, 1.9, 0.14
"""In inches."""
_LETTERS_AN_INCH = 15
_MOST_IN_A_ROW, _LONGEST_NAME, _MOST_MARKERS = 4, 24, 12
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx")
"""They tell bars apart in black and white."""


def is_wide(panels: Sequence[Chart]) -> bool:
    """Whether they span both columns of a page. Only two panels of upright bars fit in one."""
    return len(panels) > (2 if panels[0].kind == "columns" else 1)


def write_figure(chart: Chart, folder: Path) -> list[Path]:
    """As PDF and PNG. Returns the files."""
    return [write(folder / f"{chart.name}.{format}", picture([chart], format)) for format in ("pdf", "png")]


def picture(panels: Sequence[Chart], format: str) -> bytes:
    """The panels side by side, as `pdf` or `png`."""
    with drawn(panels) as figure:
        return as_file(figure, format)


def as_file(figure: Figure, format: str) -> bytes:
    out = io.BytesIO()
    figure.savefig(out, format=format, dpi=220, metadata={"CreationDate": None} if format == "pdf" else None)
    return out.getvalue()


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save figures in this block."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def drawn(panels: Sequence[Chart]) -> Iterator[Figure]:
    """The figure, with one legend under its panels. No screen or global state is used."""
    with styled():
        width, across = PAGE if is_wide(panels) else _COLUMN, min(len(panels), _MOST_IN_A_ROW)
        down, letters = math.ceil(len(panels) / across), int(width / across * _LETTERS_AN_INCH)
        titles = ["\n".join(textwrap.fill(line, letters) for line in chart.title.split("\n")) for chart in panels]
        height = max(_height(chart) + _LINE * _lines(title) for chart, title in zip(panels, titles, strict=True))
        figure = Figure((width, height * down), layout="constrained")
        handles: dict[str, Any] = {}
        for number, (chart, title) in enumerate(zip(panels, titles, strict=True), start=1):
            axes = figure.add_subplot(down, across, number)
            if len(panels) == 1:
                figure.suptitle(title, x=0.02, ha="left", size=_STYLE["axes.titlesize"])
            else:
                axes.set_title(title)
            handles |= _DRAWERS[chart.kind](axes, chart)
        _add_legend(figure, handles)
        for axes in figure.axes:
            _separate_ticks(figure, axes)
        yield figure


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _height(chart: Chart) -> float:
    if not chart.is_horizontal:
        return _PANEL_HEIGHT
    tallest = max(_lines(_wrapped(str(point.x))) for point in chart.series[""])
    return 0.55 + (0.07 + _LINE * tallest) * len(chart.series[""])


def _wrapped(name: str, letters: int = _LONGEST_NAME) -> str:
    return textwrap.fill(name, letters, max_lines=5, placeholder=" ...")


def _horizontal(axes: Axes, chart: Chart) -> dict[str, Any]:
    """Bars or dots, with a line for each system. They need no legend."""
    points = chart.series[""]
    for place, point in enumerate(points):
        colour, marker, _ = chart.looks[str(point.x)]
        if chart.kind == "bars":
            axes.barh(place, point.y, 0.6, xerr=_errors([point]), color=colour, capsize=2, error_kw={"linewidth": 0.8})
        else:
            axes.errorbar(point.y, place, xerr=_errors([point]), marker=marker, color=colour, capsize=2, markersize=4)
    if chart.kind == "bars":
        axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(points)), [_wrapped(str(point.x)) for point in points])
    axes.set_ylim(len(points) - 0.4, -0.6)
    axes.set_xlabel(textwrap.fill(chart.y_label + chart.y_note, 28))
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")
    return {}


def _columns(axes: Axes, chart: Chart) -> dict[str, Any]:
    """Upright bars from 0."""
    handles = {}
    for place, (name, points) in enumerate(chart.series.items()):
        handles[name] = axes.bar(
            place,
            points[0].y,
            yerr=_errors(points) if points[0].interval else None,
            color=chart.looks[name].colour,
            hatch=_HATCHES[place % len(_HATCHES)],
            edgecolor="white",
            linewidth=0,
            capsize=2,
            error_kw={"linewidth": 0.8},
        )
    axes.set_xticks([])
    axes.set_ylabel(textwrap.fill(chart.y_label + chart.y_note, 26))
    axes.grid(axis="y")
    return handles


def _series(axes: Axes, chart: Chart) -> dict[str, Any]:
    """Curves or a scatter plot."""
    handles = {}
    for name, points in chart.series.items():
        colour, marker, dashed = chart.looks[name]
        handles[name] = axes.errorbar(
            [point.x for point in points],
            [point.y for point in points],
            _errors(points) if any(point.interval for point in points) else None,
            color=colour,
            marker=marker,
            linestyle="none" if chart.kind == "scatter" else "--" if dashed else "-",
            linewidth=1.2,
            elinewidth=0.7,
            markersize=4,
            capsize=2,
        )
    numbers = sorted({point.x for points in chart.series.values() for point in points if not isinstance(point.x, str)})
    if numbers and numbers[0] > 0 and numbers[-1] > 20 * numbers[0]:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    if numbers and chart.kind == "curve":
        axes.set_xticks(numbers, [f"{number:g}" for number in numbers])
    axes.set(xlabel=chart.x_label, ylabel=textwrap.fill(chart.y_label + chart.y_note, 26))
    axes.grid(axis="y")
    return handles


def _learning(axes: Axes, chart: Chart) -> dict[str, Any]:
    """Curves over epochs, each in a band."""
    handles = {}
    for name, points in chart.series.items():
        colour, marker, dashed = chart.looks[name]
        epochs, style = [point.x for point in points], "--" if dashed else "-"
        (handles[name],) = axes.plot(
            epochs,
            [point.y for point in points],
            color=colour,
            marker=marker,
            markersize=3,
            markevery=math.ceil(len(points) / _MOST_MARKERS),
            linestyle=style,
            linewidth=1.2,
        )
        lows, highs = zip(*(point.interval or (point.y, point.y) for point in points), strict=True)
        axes.fill_between(epochs, lows, highs, color=colour, alpha=0.2, linewidth=0)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel=chart.x_label, ylabel=textwrap.fill(chart.y_label + chart.y_note, 26))
    axes.grid(axis="y")
    return handles


_DRAWERS = {
    "learning": _learning,
    "dots": _horizontal,
    "bars": _horizontal,
    "columns": _columns,
    "curve": _series,
    "scatter": _series,
}


def _add_legend(figure: Figure, handles: dict[str, Any]) -> None:
    """In as many columns as fit. The figure grows by its height."""
    if not handles:
        return
    names = [_wrapped(name, 2 * _LONGEST_NAME - 6) for name in handles]
    for across in range(len(names), 0, -1):
        legend = figure.legend(list(handles.values()), names, loc="outside lower center", ncols=across)
        box = legend.get_window_extent()
        if across == 1 or box.width < 0.97 * figure.bbox.width:
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)


def _separate_ticks(figure: Figure, axes: Axes) -> None:
    """Where labels of the x axis collide, names are turned upright, and some of the numbers are left out."""
    figure.draw_without_rendering()
    labels = [label for label in axes.get_xticklabels() if label.get_text()]
    if not any(_collide(*pair) for pair in pairwise(labels)):
        return
    if any("\n" in label.get_text() for label in labels):
        axes.tick_params(axis="x", labelrotation=90)
        return
    kept = labels[0]
    for label in labels[1:]:
        if _collide(kept, label):
            label.set_visible(False)
        else:
            kept = label


def _collide(one: Text, other: Text) -> bool:
    return bool(one.get_window_extent().padded(1).overlaps(other.get_window_extent()))


def _errors(points: Sequence[Point]) -> list[list[float]]:
    ends = [(point.y, *(point.interval or (point.y, point.y))) for point in points]
    return [[max(y - low, 0) for y, low, _ in ends], [max(high - y, 0) for y, _, high in ends]]
