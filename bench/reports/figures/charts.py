"""What each figure shows. `drawing` puts it on a page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from ....metrics import Metric
from ....metrics.costs import COST, LATENCY, P50, TOKENS
from ....metrics.stats.inference import paired_t
from ....systems.presets import flatten
from ...analysis.names import Names, is_variant
from ...analysis.results import SystemScores, Table
from ...analysis.view import View, one_named
from ...store.record import Level
from ...tasks.abilities import BreakdownTask, TalkTask
from ..notes import topic
from .palette import Look, Palette

Interval = tuple[float, float] | None

_LEARNING = {"validation": "validation score", "loss": "training loss"}
"""The fields of an `Epoch`, with their names on an axis."""


class Point(NamedTuple):
    x: float | str
    y: float
    interval: Interval = None


class Chart(NamedTuple):
    name: str
    kind: Literal["dots", "bars", "columns", "curve", "learning", "scatter"]
    """`dots` and `bars` are horizontal, with a line for each `x`. `columns` has an upright bar for each series."""
    title: str
    x_label: str
    y_label: str
    series: dict[str, list[Point]]
    owners: Mapping[str, str] = {}
    """For a series that is not named as a system is: the system whose colour it has."""
    looks: Mapping[str, Look] = {}
    """By series or, in a horizontal chart, by `x`."""
    y_note: str = ", with 95% interval"
    """What follows `y_label`."""

    @property
    def is_horizontal(self) -> bool:
        return self.kind in ("dots", "bars")

    def coloured(self, palette: Palette) -> "Chart":
        """With its `looks`. A system's second series is dashed."""
        names = [str(point.x) for point in self.series[""]] if self.is_horizontal else self.series
        looks: dict[str, Look] = {}
        for name in names:
            look = palette.look(self.owners.get(name, name))
            looks[name] = look._replace(dashed=look in looks.values())
        return self._replace(looks=looks)


def charts(tables: Sequence[Table], view: View, everything: Sequence[Table] = ()) -> list[Chart]:
    """Every figure that the runs have data for. Names are distinct and fit for files.

    The colours are those that the systems have among `everything`.
    """
    by_name: dict[str, Chart] = {}
    palette = Palette([*everything, *tables], view.names)
    for table in tables:
        record = table.record
        sample = f"-{record.limit}" if record.limit else ""
        turns = "-every-turn" if record.every_turn else ""
        prefix = f"{record.dataset}-{record.split}{sample}{turns}-{record.task}-{record.setup or table.protocol}"
        first = next(other for other in tables if topic(other) == topic(table))
        for chart in charts_of(table, view.headline(table), view):
            if chart.kind == "learning" and table is not first:  # every protocol has the same
                continue
            name = re.sub(r"[^\w-]+", "_", f"{prefix}-{chart.name}")
            if name in by_name:
                name += f"-{len(by_name)}"
            title = f"{chart.title}\n{view.names.data(table)}, {table.protocol} protocol"
            if chart.kind == "learning":
                title = f"{chart.title}\n{view.names.dataset(record.dataset)}"
            by_name[name] = chart._replace(name=name, title=title).coloured(palette)
    return list(by_name.values())


def charts_of(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """Those of one table, for the rows that have the metric."""
    scored = replace(table, entries=table.having(metric))
    if scored.entries:
        for make in (_systems, _ablations, _sweeps, _latency, _cost, _load, _curve, _breakdowns, _learning):
            yield from make(scored, metric, view)


def columns(table: Table, metric: Metric, view: View) -> Chart:
    """An upright bar for each system, as papers draw their ablations."""
    series = {view.names.system(entry): [_point("", entry, metric)] for entry in table.having(metric)}
    return Chart("columns", "columns", "", "", view.names.metric(metric), series)


def _point(x: float | str, entry: SystemScores, metric: Metric) -> Point:
    return Point(x, entry.mean(metric), entry.interval(metric))


def _systems(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    points = [_point(view.names.system(entry), entry, metric) for entry in table.entries]
    yield Chart("systems", "dots", "Systems", "", view.names.metric(metric), {"": points})


def _ablations(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """Each system against its variants, or the reference against all the others."""
    reference = one_named(view.reference, table) if view.reference else None
    bases = [reference] if reference else [entry for entry in table.entries if entry.label == entry.record.system]
    for base in bases:
        others = [entry for entry in table.entries if entry is not base and (reference or is_variant(entry, base))]
        gaps = {view.names.system(entry): paired_t(entry.estimate(metric), base.estimate(metric)) for entry in others}
        if gaps:
            points = [Point(label, gap.value, gap.interval) for label, gap in gaps.items()]
            title = f"Change from {view.names.system(base)} ({view.number(metric, base.mean(metric))})"
            yield Chart(
                f"ablation-{base.record.system}",
                "bars",
                title,
                "",
                f"Change in {view.names.metric(metric)}",
                {"": points},
            )


def _sweeps(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """One for each numeric setting that varies, with a curve for each choice of everything else."""
    settings = {entry: flatten(entry.record.settings) for entry in table.entries}
    numeric = {key for values in settings.values() for key, value in values.items() if type(value) in (int, float)}
    for key in sorted(numeric):
        curves: dict[str, list[SystemScores]] = {}
        for entry, values in settings.items():
            if values.get(key) is not None:
                curves.setdefault(repr((entry.record.system, values | {key: None})), []).append(entry)
        series, owners = {}, {}
        for entries in curves.values():
            if len({settings[entry][key] for entry in entries}) > 1:
                name = view.names.system(max(entries, key=lambda entry: len(entry.label)), without=key)
                points = [_point(settings[entry][key], entry, metric) for entry in entries]
                series[name] = sorted(points, key=lambda point: point.x)
                is_row = name in map(view.names.system, table.entries)
                owners[name] = name if is_row else view.names.system(entries[0])
        if series:
            words = re.sub(r"[._]", " ", key)
            yield Chart(f"sweep-{key}", "curve", f"Sweep of {words}", words, view.names.metric(metric), series, owners)


def _latency(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """From the profiles if there are any, and else from the runs, whose batched latency is not comparable to those."""
    for cost, label in ((P50, "median latency of one request (ms)"), (LATENCY, "mean time in calls, as run (s)")):
        timed = [entry for entry in table.entries if entry.values(cost) and entry.mean(cost) > 0]
        if timed:
            series = {view.names.system(entry): [_point(entry.mean(cost), entry, metric)] for entry in timed}
            yield Chart("latency", "scatter", "Quality against latency", label, view.names.metric(metric), series)
            return


def _cost(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """In money if every LLM system has prices, and else in tokens. Predictions that were made outside are left out."""
    calling = [entry for entry in table.entries if entry.values(TOKENS[0])]
    if not calling:
        return
    costs: Sequence[Metric] = TOKENS
    label = "LLM tokens for an example"
    if all(entry.values(COST) for entry in calling):
        costs, label = (COST,), "cost of 1,000 examples"
    series = {
        view.names.system(entry): [_point(sum(entry.mean(cost) for cost in costs if entry.values(cost)), entry, metric)]
        for entry in table.entries
        if entry.record.system_version
    }
    yield Chart("cost", "scatter", "Quality against cost", label, view.names.metric(metric), series)


def load_chart(by_label: Mapping[str, Sequence[Level]]) -> Chart | None:
    """The median and the 95th percentile against the number of clients, for each label."""
    series, owners = {}, {}
    for label, levels in by_label.items():
        for rank in ("p50", "p95"):
            if points := [Point(level.clients, level.metrics[rank]) for level in levels if rank in level.metrics]:
                series[f"{label}: {rank}"], owners[f"{label}: {rank}"] = points, label
    chart = Chart("load", "curve", "Latency under load", "clients", "latency (ms)", series, owners, y_note="")
    return chart.coloured(Palette((), Names())) if series else None


def _load(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    levels = {view.names.system(entry): entry.profile.levels for entry in table.entries if entry.profile}
    if chart := load_chart(levels):
        yield chart


def _curve(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    if isinstance(table.task, TalkTask):
        axis, metrics = "round", table.task.by_round
        series = {
            view.names.system(entry): [_point(x, entry, at) for x, at in metrics.items() if entry.values(at)]
            for entry in table.entries
        }
        heading = view.names.metric(table.task.headline)
        yield Chart(f"by-{axis}", "curve", f"{heading} by {axis}", axis, heading, series)


def _learning(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """For each training of more than one epoch: its validation score and its loss, with a curve for each row."""
    trainings = dict.fromkeys(name for entry in table.entries for run in entry.runs for name in run.record.curves)
    for training, (figure, label) in product(trainings, _LEARNING.items()):
        by_row = {view.names.system(entry): _by_epoch(entry, training, figure) for entry in table.entries}
        if series := {name: points for name, points in by_row.items() if len(points) > 1}:
            has_seeds = any(point.interval for points in series.values() for point in points)
            note = ", with its range over seeds" if has_seeds else ""
            yield Chart(
                f"{figure}-{training}", "learning", f"Training of {training}", "epoch", label, series, y_note=note
            )


def _by_epoch(entry: SystemScores, training: str, figure: str) -> list[Point]:
    of_seeds: dict[int, list[float]] = {}
    for run in entry.runs:
        for number, epoch in enumerate(run.record.curves.get(training, ()), start=1):
            if (value := getattr(epoch, figure)) is not None:
                of_seeds.setdefault(number, []).append(value)
    return [
        Point(number, fmean(values), (min(values), max(values)) if len(values) > 1 else None)
        for number, values in sorted(of_seeds.items())
    ]


def _breakdowns(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """Only a mean can be broken down, so the task's headline metric stands in for any other."""
    if not isinstance(table.task, BreakdownTask):
        return
    if table.entries[0].statistics(metric)[0].formula != "mean":
        metric = table.task.headline
    by_system = {
        view.names.system(entry): [scores.scorer.breakdowns(metric)[table.protocol] for scores in entry.by_seed]
        for entry in table.having(metric)
    }
    for name, breakdown in table.task.breakdowns.items():
        series: dict[str, list[Point]] = {}
        for label, seeds in by_system.items():
            sums = np.mean([of_seed[name] for of_seed in seeds], axis=0)
            series[label] = [
                Point(f"{span}\nn={count:,.0f}", total / count)
                for span, (total, count) in zip(breakdown.names, sums, strict=True)
                if count
            ]
        if series:
            heading = view.names.metric(metric)
            yield Chart(f"by-{name}", "curve", f"{heading} by {name}", breakdown.axis, heading, series, y_note="")
