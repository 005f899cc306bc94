"""Warnings on a table of scores, such as that a trivial baseline is as good, or that the test set is too small."""

from collections.abc import Iterator, Mapping, Sequence

from ...core.plurals import counted
from ...metrics import Metric
from ...metrics.ranking.exposure import RepeatedHits
from ...metrics.stats.inference import ALPHA, Difference, paired_t
from ..analysis.contrasts import ranked
from ..analysis.results import SystemScores, Table
from ..analysis.view import View
from . import published
from .model import distinct


def table_warnings(table: Table, unfiltered: Sequence[Table], view: View) -> list[str]:
    """One line for each kind. `unfiltered` has the rows that `--systems` hides, so that no baseline is missed."""
    whole = next(other for other in unfiltered if other.signature == table.signature)
    baselines = [entry for entry in whole.entries if entry.trivial]
    quoted = published.sample_warning(table, view)
    return distinct([*_trivial(table, baselines, view), *_repeats(table, view), *_leaders(table, view), quoted])


def _trivial(table: Table, baselines: Sequence[SystemScores], view: View) -> Iterator[str]:
    """Each system is compared with each column's best baseline. A lead over an untrained one is not tested."""
    rivals = {
        metric: ranked(scored, metric)[0]
        for metric in view.scores(table)
        if (scored := [baseline for baseline in baselines if baseline.values(metric)])
    }
    behind: dict[SystemScores, list[Metric]] = {}
    unsure: dict[SystemScores, list[Metric]] = {}
    for metric, rival in rivals.items():
        for entry in (entry for entry in table.having(metric) if not entry.trivial):
            difference = paired_t(entry.estimate(metric), rival.estimate(metric))
            if metric.gain(difference.value) <= 0:
                behind.setdefault(entry, []).append(metric)
            elif _within_noise(difference) and not rival.is_untrained:
                unsure.setdefault(entry, []).append(metric)
    for systems, opening in ((behind, "Level with or behind {}"), (unsure, "Ahead of {}, but not significantly")):
        if systems:
            who = distinct(view.names.system(rivals[metric]) for metrics in systems.values() for metric in metrics)
            baseline = f"a trivial baseline ({', '.join(who)})"
            yield f"{opening.format(baseline)}: {_systems_on_metrics(systems, len(rivals), view)}."


def _systems_on_metrics(metrics_of: Mapping[SystemScores, Sequence[Metric]], columns: int, view: View) -> str:
    """`a, b on every metric; c on R@1`."""
    systems: dict[str, list[str]] = {}
    for entry, metrics in metrics_of.items():
        where = "every metric" if 1 < len(metrics) == columns else ", ".join(map(view.names.metric, metrics))
        systems.setdefault(where, []).append(view.names.system(entry))
    return "; ".join(f"{', '.join(names)} on {where}" for where, names in systems.items())


def _repeats(table: Table, view: View) -> Iterator[str]:
    repeaters = []
    for entry in table.entries:
        totals = [statistics.totals() for statistics in entry.statistics(RepeatedHits())]
        repeats, hits = (sum(total[column] for total in totals) for column in (0, 1))
        if repeats > hits / 2:
            repeaters.append(f"{view.names.system(entry)} ({repeats / hits:.0%})")
    if repeaters:
        yield f"Most top-1 hits repeat an item that was already mentioned: {', '.join(repeaters)}."


def _leaders(table: Table, view: View) -> Iterator[str]:
    metric = view.headline(table)
    entries = table.having(metric)
    if len(entries) < 2:
        return
    first, second, *_ = ranked(entries, metric)
    if first.is_untrained or second.is_untrained:
        return
    difference = paired_t(first.estimate(metric), second.estimate(metric))
    dialogues = first.estimate(metric).size
    if dialogues < 2 or _within_noise(difference):
        split = "test" if table.record.split == "test" else "validation"
        gap = view.number(metric, abs(difference.value))
        margin = f" ± {view.number(metric, difference.interval[1] - difference.value)}" if difference.interval else ""
        yield (
            f"The {split} set ({counted(dialogues, 'dialogue')}) is too small to tell {view.names.system(first)} from "
            f"{view.names.system(second)} on {view.names.metric(metric)}: the gap is {gap}{margin}."
        )


def _within_noise(difference: Difference) -> bool:
    return difference.p is not None and difference.p >= ALPHA
