"""What a reader of a table could miss: a trivial baseline as good, hits that are repeats, too small a test set."""

from collections.abc import Iterator, Sequence

from ...datasets.common.plurals import counted
from ...metrics.ranking.exposure import RepeatedHits
from ...metrics.stats.inference import ALPHA, Difference, paired_t
from ..analysis.contrasts import ranked
from ..analysis.results import SystemScores, Table
from ..analysis.view import View


def warnings(table: Table, everyone: Sequence[SystemScores], view: View) -> list[str]:
    """`everyone` is the table before rows were chosen: hiding a baseline does not hide that it wins."""
    baselines = [entry for entry in everyone if entry.trivial]
    return [*_trivial(table, baselines, view), *_repeats(table), *_leaders(table, view)]


def _trivial(table: Table, baselines: Sequence[SystemScores], view: View) -> Iterator[str]:
    for entry in table.entries:
        if entry.trivial:
            continue
        behind, unsure, rivals = [], [], []
        metrics = [metric for metric in view.scores(table) if entry.values(metric)]
        for metric in metrics:
            scored = [baseline for baseline in baselines if baseline.values(metric)]
            if not scored:
                continue
            rival = ranked(scored, metric)[0]
            difference = paired_t(entry.estimate(metric), rival.estimate(metric))
            if metric.gain(difference.value) <= 0:
                behind.append(metric.heading)
            elif _within_noise(difference):
                unsure.append(metric.heading)
            else:
                continue
            rivals.append(rival.label)
        ways = [
            f"{how} on {'every metric' if 1 < len(some) == len(metrics) else ', '.join(some)}"
            for how, some in (("level or behind", behind), ("ahead only within noise", unsure))
            if some
        ]
        if ways:
            who = ", ".join(dict.fromkeys(rivals))
            yield f"{entry.label} is no better than a trivial baseline ({who}): {'; '.join(ways)}."


def _repeats(table: Table) -> Iterator[str]:
    for entry in table.entries:
        totals = [statistics.totals() for statistics in entry.statistics(RepeatedHits())]
        repeats, hits = (sum(total[column] for total in totals) for column in (0, 1))
        if repeats > hits / 2:
            yield f"{repeats / hits:.0%} of {entry.label}'s top-1 hits are repeats of an item already mentioned."


def _leaders(table: Table, view: View) -> Iterator[str]:
    metric = view.headline(table)
    entries = table.having(metric)
    if len(entries) < 2:
        return
    first, second, *_ = ranked(entries, metric)
    difference = paired_t(first.estimate(metric), second.estimate(metric))
    if table.dialogues < 2 or _within_noise(difference):
        gap = view.number(metric, abs(difference.value))
        margin = f" ± {view.number(metric, difference.interval[1] - difference.value)}" if difference.interval else ""
        yield (
            f"The test set ({counted(table.dialogues, 'dialogue')}) is too small to tell {first.label} from "
            f"{second.label} on {metric.heading}: the gap is {gap}{margin}."
        )


def _within_noise(difference: Difference) -> bool:
    return difference.p is not None and difference.p >= ALPHA
