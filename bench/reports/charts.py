"""What each figure shows. `drawing` puts it on a page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ...metrics import Metric
from ...metrics.costs import COST, LATENCY, P50, TOKENS
from ...metrics.stats.inference import paired_t
from ...systems.presets import flatten
from ..analysis.results import SystemScores, Table
from ..analysis.scoring import RunScorer
from ..analysis.view import View, one_named
from ..store.record import Level

Interval = tuple[float, float] | None


class Point(NamedTuple):
    x: float | str
    y: float
    interval: Interval = None


class Chart(NamedTuple):
    name: str
    kind: Literal["dots", "bars", "curve", "scatter"]
    """`dots` and `bars` are horizontal, with a line for each `x`."""
    title: str
    x_label: str
    y_label: str
    series: dict[str, list[Point]]


def charts(tables: Sequence[Table], view: View) -> list[Chart]:
    """Every figure that the runs have data for. Names are distinct and fit for files."""
    found: dict[str, Chart] = {}
    for table in tables:
        about, metric = table.about, view.headline(table)
        scored = replace(table, entries=table.having(metric))
        if not scored.entries:
            continue
        sample = f"-{about.limit}" if about.limit else ""
        prefix = f"{about.dataset}-{about.split}{sample}-{about.task}-{about.setup or table.protocol}"
        for make in (_systems, _ablations, _sweeps, _latency, _cost, _load, _curve, _breakdowns):
            for chart in make(scored, metric, view):
                name = re.sub(r"[^\w-]+", "_", f"{prefix}-{chart.name}")
                if name in found:
                    name += f"-{len(found)}"
                found[name] = chart._replace(name=name, title=f"{chart.title}\n{table.data}, {table.protocol} protocol")
    return list(found.values())


def _point(x: float | str, entry: SystemScores, metric: Metric) -> Point:
    return Point(x, entry.mean(metric), entry.interval(metric))


def _axis(metric: Metric) -> str:
    return f"{metric.heading}, with 95% interval over dialogues"


def _systems(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    points = [_point(entry.label, entry, metric) for entry in table.entries]
    yield Chart("systems", "dots", "Systems", "", _axis(metric), {"": points})


def _ablations(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """Each system against its variants, or the reference against all the others."""
    reference = one_named(view.reference, table) if view.reference else None
    bases = [reference] if reference else [entry for entry in table.entries if entry.label == entry.record.system]
    for base in bases:
        variants = (f"{base.label}-", f"{base.label} [")
        others = [e for e in table.entries if e is not base and (reference or e.label.startswith(variants))]
        gaps = {entry.label: paired_t(entry.estimate(metric), base.estimate(metric)) for entry in others}
        if gaps:
            points = [Point(label, gap.value, gap.interval) for label, gap in gaps.items()]
            title = f"Change from {base.label} ({view.number(metric, base.mean(metric))})"
            yield Chart(f"ablation-{base.record.system}", "bars", title, "", f"Change in {_axis(metric)}", {"": points})


def _sweeps(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """One for each numeric setting that varies, with a curve for each choice of everything else."""
    settings = {entry: flatten(entry.record.settings) for entry in table.entries}
    for key in sorted({key for own in settings.values() for key, value in own.items() if type(value) in (int, float)}):
        curves: dict[str, list[SystemScores]] = {}
        for entry, own in settings.items():
            if own.get(key) is not None:
                curves.setdefault(repr((entry.record.system, own | {key: None})), []).append(entry)
        series = {}
        for entries in curves.values():
            if len({settings[entry][key] for entry in entries}) > 1:
                label = max((entry.label for entry in entries), key=len)
                name = re.sub(rf"(?<=[\[ ]){re.escape(key)}=[^,\]]*(, )?", "", label).replace(", ]", "]")
                points = [_point(settings[entry][key], entry, metric) for entry in entries]
                series[name.replace(" []", "")] = sorted(points, key=lambda point: point.x)
        if series:
            yield Chart(f"sweep-{key}", "curve", f"Sweep of {key}", key, _axis(metric), series)


def _latency(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """By profiles where there are any: a run's own latency is measured in batches, and is not mixed with them."""
    for cost, label in ((P50, "median latency of one request (ms)"), (LATENCY, "mean time in calls, as run (s)")):
        timed = [entry for entry in table.entries if entry.values(cost) and entry.mean(cost) > 0]
        if timed:
            series = {entry.label: [_point(entry.mean(cost), entry, metric)] for entry in timed}
            yield Chart("latency", "scatter", "Quality against latency", label, _axis(metric), series)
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
        entry.label: [_point(sum(entry.mean(cost) for cost in costs if entry.values(cost)), entry, metric)]
        for entry in table.entries
        if entry.record.system_version
    }
    yield Chart("cost", "scatter", "Quality against cost", label, _axis(metric), series)


def load_chart(levels: Mapping[str, Sequence[Level]]) -> Chart | None:
    """The median and the 95th percentile against the number of clients, for each label."""
    series = {
        f"{label}: {rank}": [Point(level.clients, level.metrics[rank]) for level in own if rank in level.metrics]
        for label, own in levels.items()
        for rank in ("p50", "p95")
    }
    drawn = {name: points for name, points in series.items() if points}
    return Chart("load", "curve", "Latency under load", "clients", "latency (ms)", drawn) if drawn else None


def _load(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    if chart := load_chart({entry.label: entry.profile.levels for entry in table.entries if entry.profile}):
        yield chart


def _curve(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    if table.task.curve:
        axis, metrics = table.task.curve
        series = {
            entry.label: [_point(x, entry, at) for x, at in metrics.items() if entry.values(at)]
            for entry in table.entries
        }
        heading = table.task.headline.heading
        yield Chart(f"by-{axis}", "curve", f"{heading} by {axis}", axis, _axis(table.task.headline), series)


def _breakdowns(table: Table, metric: Metric, view: View) -> Iterator[Chart]:
    """Only a mean can be broken down, so the task's headline metric stands in for any other."""
    if not table.task.breakdowns:
        return
    if table.entries[0].statistics(metric)[0].formula != "mean":
        metric = table.task.headline
    found = {
        entry.label: [RunScorer(run).breakdowns(metric)[table.protocol] for run in entry.runs]
        for entry in table.having(metric)
    }
    for name, (axis, edges) in table.task.breakdowns.items():
        series: dict[str, list[Point]] = {}
        for label, seeds in found.items():
            sums = np.mean([own[name] for own in seeds], axis=0)
            ranges = zip(edges, [*edges[1:], None], sums, strict=True)
            series[label] = [
                Point(f"{_span(start, end)}\nn={count:,.0f}", total / count)
                for start, end, (total, count) in ranges
                if count
            ]
        if series:
            yield Chart(f"by-{name}", "curve", f"{metric.heading} by {name}", axis, metric.heading, series)


def _span(start: int, end: int | None) -> str:
    """The numbers from `start` up to `end`, which is left out."""
    if end is None:
        return f"{start}+"
    return str(start) if end == start + 1 else f"{start}-{end - 1}"
