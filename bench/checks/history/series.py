"""Sorts runs into series: one system on one set of examples, command after command."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...store.earlier import set_aside_under
from ...store.folder import Run, RunFolder
from ...store.record import Record
from ..matching import Key

Seeds = list[Run]
"""The runs that one command made of one system."""


def ended_runs(folder: Path) -> list[Run]:
    """The folder's runs that have ended, well or badly, with those that were set aside. The oldest comes first."""
    runs = (Run(each, each.record()) for each in (*set_aside_under(folder), *RunFolder.under(folder)))
    distinct = {(run.record.started, run.record.id): run for run in runs if run.record.status != "running"}
    return [distinct[key] for key in sorted(distinct)]


def series_of(runs: Iterable[Run]) -> list[list[Seeds]]:
    """A new label, address or setting goes on with a series, as in a check. Each point of a sweep has its own."""
    commands = _by_command(runs)
    variants = Counter((_subject(seeds[0].record), seeds[0].record.command) for seeds in commands)
    series: dict[tuple[object, ...], list[Seeds]] = {}
    for seeds in commands:
        record = seeds[0].record
        variant = sorted(record.changes.items()) if variants[_subject(record), record.command] > 1 else []
        series.setdefault((_subject(record), *variant), []).append(seeds)
    return list(series.values())


def _subject(record: Record) -> tuple[object, ...]:
    return *Key.of(record).subject, record.limit, record.every_turn


def _by_command(runs: Iterable[Run]) -> list[Seeds]:
    commands: list[Seeds] = []
    latest: dict[str, Seeds] = {}
    for run in runs:
        experiment = run.record.experiment
        if experiment not in latest or not _goes_with(run.record, latest[experiment]):
            latest[experiment] = []
            commands.append(latest[experiment])
        latest[experiment].append(run)
    return commands


def _goes_with(record: Record, seeds: Sequence[Run]) -> bool:
    """A live system's seeds belong together if one command made them, or the shards of one."""
    first = seeds[0].record
    if any(run.record.seed == record.seed for run in seeds):
        return False
    return not record.is_live or record.command == first.command or bool(record.sharded and first.sharded)
