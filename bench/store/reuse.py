"""Sentences that say what runs took from earlier commands, and from when."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

from ...core.reuse import PREDICTIONS, REPLIES, SERVICE_REPLIES, STAGES
from .record import Record

REMEDY = "To make all of it anew, add --fresh to bench run."
_KINDS = {
    REPLIES: "stored LLM replies",
    SERVICE_REPLIES: "stored replies of the service",
    STAGES: "cached stages",
    PREDICTIONS: "predictions of an unfinished run",
}


def when(time: str) -> str:
    """`2026-01-31 09:30 UTC`, from a record's time."""
    try:
        return f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    except ValueError:
        return "an unknown date"


def reuse_lines(records: Iterable[Record], whole: Callable[[Record], bool]) -> list[str]:
    """A line for each system that reused something, over its seeds. `whole` tells a run that was not made again."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(f"{record.label} · {record.dataset} · {record.task}", []).append(record)
    reused = {title: what_was_reused(seeds, whole) for title, seeds in groups.items()}
    return [f"{title} reused {what}." for title, what in reused.items() if what]


def what_was_reused(seeds: Sequence[Record], whole: Callable[[Record], bool]) -> str:
    """The object of "reused", or empty if all is new."""
    parts = []
    if old := [record for record in seeds if whole(record)]:
        runs = "the run" if len(seeds) == 1 else f"{len(old)} of its {len(seeds)} runs, the oldest"
        replies = ", with its stored LLM replies" if "llm" in old[0].backbones else ""
        parts.append(f"{runs} made on {when(min(record.started for record in old))}{replies}")
    for kind, name in _KINDS.items():
        if reuses := [record.reuse[kind] for record in seeds if record.reuse and kind in record.reuse]:
            count, since = sum(each.count for each in reuses), min(each.since for each in reuses)
            parts.append(f"{name} ({count:,}, the oldest from {when(since)})")
    return "; ".join(parts)


def after_run(records: Iterable[Record], started: str) -> list[str]:
    """What a command that began at `started` says of its runs."""
    lines = reuse_lines(records, lambda record: record.started < started)
    return [*lines, REMEDY] if lines else []
