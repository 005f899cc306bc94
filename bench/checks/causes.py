"""Says where a regression is: in which dialogues, slices and filter keys."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...core.errors import listed
from ...core.plurals import counted
from ...datasets.own.kept_fields import named
from ...metrics import Metric
from ...metrics.stats.statistics import Array
from ..analysis.results import Table
from ..analysis.slices import Slicer
from .baseline import Expected, part_scores
from .changes import Change
from .findings import Metrics
from .overlap import Overlap
from .rules import Rules

_DIALOGUES, _SLICES = 10, 3
_MOST_VALUES = 50
"""A field with more, such as a time, explains nothing."""
_LEAST_DROP = 0.005


def causes(
    expected: Expected, table: Table, common: Overlap, changes: Mapping[str, Change], rules: Rules, metrics: Metrics
) -> str:
    """Sentences to follow a failure, on the diagnostic metric if that fell, or else on the first mean."""
    sentences: list[str] = []

    def precedence(name: str) -> tuple[bool, bool]:
        gain = metrics[name].gain(changes[name].after - changes[name].before)
        return gain >= 0, name != table.task.diagnostic_metric.name

    for name in sorted(changes, key=precedence):
        metric, first_seed = metrics[name], common.entry.statistics(metrics[name])[0]
        if first_seed.formula == "mean":
            shares = first_seed.rows[:, 1] / first_seed.rows[:, 1].sum()
            by_dialogue = changes[name].gains.changes * metric.gain(1)
            sentences += _dialogues(common.ids, by_dialogue, metric)
            sentences += _slices(table, common.ids, by_dialogue, shares, metric, rules)
            break
    return " ".join([*sentences, *_parts(expected, table, common)])


def _dialogues(ids: Sequence[str], changes: Array, metric: Metric) -> Iterator[str]:
    gains = changes * metric.gain(1)
    worse = [ids[place] for place in np.argsort(gains.round(9), kind="stable") if gains[place] < 0]
    if worse:
        better, named = int((gains > 0).sum()), listed(worse, _DIALOGUES)
        yield f"On {metric.name}, {counted(len(worse), 'dialogue')} got worse ({named}) and {better:,} better."


def _slices(
    table: Table, ids: Sequence[str], changes: Array, shares: Array, metric: Metric, rules: Rules
) -> Iterator[str]:
    """Those that got worse by more than the whole did, by how much of the change they account for.

    A value is shown only of a field that is kept, or that a rule names.
    """
    slicer, worse = Slicer(table), []
    ruled = [rule.partition("=")[0] for rule in (*rules.slice_floor, *rules.must_pass)]
    asked = {*slicer.fields.kept, *(name for field in ruled for name in named(field, slicer.fields.readable))}
    for name in slicer.fields.readable:
        slice_of = slicer.namer(name)
        values, groups = np.unique([slice_of(id, None) for id in ids], return_inverse=True)
        if not 1 < len(values) <= _MOST_VALUES:
            continue
        for value, total, share, size in zip(
            values, *(np.bincount(groups, weights) for weights in (changes, shares, None)), strict=True
        ):
            if share and metric.gain(total / share) < min(metric.gain(changes.sum()), 0):
                where = f"{name}={value}" if name in asked else f"one value of {name}"
                change = f"{total / share:+.4f} in {counted(int(size), 'dialogue')}"
                worse.append((metric.gain(total), f"{where} ({change})", name))
    if largest := sorted(worse)[:_SLICES]:
        yield f"Its slices with the largest change: {', '.join(text for _, text, _ in largest)}."
    if private := next((name for _, _, name in largest if name not in asked), None):
        yield f"`bench report --by {private}` shows the values."


def _parts(expected: Expected, table: Table, common: Overlap) -> Iterator[str]:
    part = table.parts
    if not part or not expected.parts or not common.is_whole:
        return
    now = part_scores(table, table.entries[0], common.ids)
    drops = sorted((now[name] - then, name) for name, then in expected.parts.items() if name in now)
    worst = [
        f"{name} {expected.parts[name]:.2f} to {now[name]:.2f}" for drop, name in drops[:_SLICES] if drop < -_LEAST_DROP
    ]
    if worst:
        yield f"{part.metrics[-1].heading} by {part.name}: {', '.join(worst)}."
