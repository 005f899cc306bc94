"""Says where a regression is: in which dialogues, slices and filter keys."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...datasets.common.errors import listed
from ...datasets.common.plurals import counted
from ...metrics import Metric
from ...metrics.stats import inference
from ...metrics.stats.statistics import Array, Statistics
from ..analysis.results import Table
from ..analysis.slices import Slicer
from .baseline import Expected, Score, mean_rows, part_scores
from .overlap import Overlap

_DIALOGUES, _SLICES = 10, 3
_MOST_VALUES = 50
"""A field with more, such as a time, explains nothing."""
_LEAST_DROP = 0.005


def causes(expected: Expected, table: Table, common: Overlap, metrics: Mapping[str, Metric]) -> str:
    """Sentences to follow a failure. They go by the task's finest metric, or else by the first that is a mean."""
    said: list[str] = []
    for name in sorted(expected.scores, key=lambda name: name != table.task.finest.name):
        runs = common.entry.statistics(metrics[name])
        if runs and runs[0].formula == "mean" and (common.is_whole or expected.scores[name].counts):
            shares = runs[0].rows[:, 1] / runs[0].rows[:, 1].sum()
            changes = _changes(expected.scores[name], runs, common.places, shares)
            said += _dialogues(common.ids, changes, metrics[name])
            said += _slices(table, common.ids, changes, shares, metrics[name])
            break
    return " ".join([*said, *_parts(expected, table, common)])


def _changes(then: Score, runs: Sequence[Statistics], places: Sequence[int], shares: Array) -> Array:
    """What each dialogue adds to the change of a mean. `shares` are the dialogues' weights in it."""
    if then.counts:
        now, before = mean_rows(runs), then.rows()[places]
        return np.asarray(now[:, 0] / now[:, 1].sum() - before[:, 0] / before[:, 1].sum())
    influence, after = then.estimate().influence[places], inference.estimate(runs)
    changes = after.influence - influence + (after.value - then.mean) * shares
    rounding = then.unit if influence.any() else 1e-12
    return np.where(abs(changes) > rounding, changes, 0)


def _dialogues(ids: Sequence[str], changes: Array, metric: Metric) -> Iterator[str]:
    gains = changes * metric.gain(1)
    worse = [ids[place] for place in np.argsort(gains.round(9), kind="stable") if gains[place] < 0]
    if worse:
        better, named = int((gains > 0).sum()), listed(worse, _DIALOGUES)
        yield f"On {metric.name}, {counted(len(worse), 'dialogue')} got worse ({named}) and {better:,} better."


def _slices(table: Table, ids: Sequence[str], changes: Array, shares: Array, metric: Metric) -> Iterator[str]:
    """Those that got worse by more than the whole did, by how much of the change they account for."""
    slicer, found = Slicer(table), []
    for name in slicer.fields:
        slice_of = slicer.namer(name)
        values, groups = np.unique([slice_of(id, None) for id in ids], return_inverse=True)
        if not 1 < len(values) <= _MOST_VALUES:
            continue
        for value, total, share, size in zip(
            values, *(np.bincount(groups, it) for it in (changes, shares, None)), strict=True
        ):
            if share and metric.gain(total / share) < min(metric.gain(changes.sum()), 0):
                found.append(
                    (metric.gain(total), f"{name}={value} ({total / share:+.4f} in {counted(int(size), 'dialogue')})")
                )
    if found:
        yield f"Its slices with the largest change: {', '.join(text for _, text in sorted(found)[:_SLICES])}."


def _parts(expected: Expected, table: Table, common: Overlap) -> Iterator[str]:
    part = table.task.part
    if not part or not expected.parts or not common.is_whole:
        return
    now = part_scores(table, table.entries[0], common.ids)
    drops = sorted((now[name] - then, name) for name, then in expected.parts.items() if name in now)
    worst = [
        f"{name} {expected.parts[name]:.2f} to {now[name]:.2f}" for drop, name in drops[:_SLICES] if drop < -_LEAST_DROP
    ]
    if worst:
        yield f"{part.metrics[-1].heading} by {part.name}: {', '.join(worst)}."
