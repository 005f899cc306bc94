"""Draws a system's figures over its runs: a panel for each metric, one above the other."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .drawing import PAGE, as_file, styled

_LINE, _FAILED, _BAND = "#0072b2", "#d55e00", "#fbe3d4"
_PANEL_HEIGHT, _MARGINS = 1.15, 1.2
"""In inches."""
_MOST_NAMES, _LONGEST_NAME, _LONGEST_TITLE = 30, 20, 110
_ROOM_ABOVE = 1.2


class Reading(NamedTuple):
    """One run's value of one metric."""

    value: float | None
    interval: tuple[float, float] | None
    failed: bool


class Panel(NamedTuple):
    label: str
    readings: Sequence[Reading]
    from_zero: bool


class Timeline(NamedTuple):
    name: str
    title: str
    runs: Sequence[str]
    """What each run is called, oldest first."""
    failed: Sequence[bool]
    breaks: Sequence[int]
    """The runs whose examples are not those of the run before."""
    panels: Sequence[Panel]


def timeline_picture(timeline: Timeline, format: str) -> bytes:
    """As `pdf` or `png`."""
    with styled():
        figure = Figure((PAGE, _MARGINS + _PANEL_HEIGHT * len(timeline.panels)), layout="constrained")
        figure.suptitle(textwrap.fill(timeline.title, _LONGEST_TITLE), x=0.02, ha="left", size=8)
        column = figure.subplots(len(timeline.panels), sharex=True, squeeze=False)[:, 0]
        for axes, panel in zip(column, timeline.panels, strict=True):
            _draw(axes, panel, timeline)
        named = range(len(timeline.runs) - 1, -1, -math.ceil(len(timeline.runs) / _MOST_NAMES))
        names = [_shortened(timeline.runs[place]) for place in named]
        column[-1].set_xticks(named, names, rotation=40, ha="right", rotation_mode="anchor")
        column[-1].set_xlim(-0.5, len(timeline.runs) - 0.5)
        figure.align_ylabels()
        if legend := _legend(timeline):
            figure.legend(handles=legend, loc="outside lower center", ncols=len(legend))
        return as_file(figure, format)


def _draw(axes: Axes, panel: Panel, timeline: Timeline) -> None:
    values = [math.nan if reading.value is None else reading.value for reading in panel.readings]
    for start, end in zip([0, *timeline.breaks], [*timeline.breaks, len(values)], strict=True):
        axes.plot(range(start, end), values[start:end], color=_LINE, marker="o", markersize=3, linewidth=1.2)
    for place, (value, interval, failed) in enumerate(panel.readings):
        if timeline.failed[place]:
            axes.axvspan(place - 0.5, place + 0.5, color=_BAND, linewidth=0, zorder=0)
        if place in timeline.breaks:
            axes.axvline(place - 0.5, color="grey", linestyle=":", linewidth=0.8)
        if value is None and timeline.failed[place]:
            axes.text(
                place, 0.5, "no value", rotation=90, ha="center", va="center", transform=axes.get_xaxis_transform()
            )
        if interval:
            axes.vlines(place, *interval, color=_LINE, linewidth=0.7)
        if failed and value is not None:
            axes.plot(place, value, marker="X", markersize=7, color=_FAILED, markeredgewidth=0)
    if panel.from_zero:
        axes.set_ylim(0, _ROOM_ABOVE * max(reading.value or 0 for reading in panel.readings) or 1)
    axes.set_ylabel(textwrap.fill(panel.label, 18))
    axes.grid(axis="y")


def _legend(timeline: Timeline) -> list[Line2D | Patch]:
    readings = [reading for panel in timeline.panels for reading in panel.readings]
    entries: list[tuple[bool, Line2D | Patch]] = [
        (any(timeline.failed), Patch(color=_BAND, label="a check fails")),
        (
            any(each.failed for each in readings),
            Line2D([], [], color=_FAILED, marker="X", ls="", label="on this metric"),
        ),
        (bool(timeline.breaks), Line2D([], [], color="grey", ls=":", label="other examples")),
        (
            any(each.interval for each in readings),
            Line2D([], [], color=_LINE, marker="|", ms=9, ls="", label="95% interval"),
        ),
    ]
    return [entry for is_drawn, entry in entries if is_drawn]


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
