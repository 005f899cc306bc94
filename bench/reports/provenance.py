"""What must stand beside scores: the presets and backbones, and the notes of data, systems and scorer."""

from collections.abc import Iterator, Sequence

from ...core.plurals import counted
from ...metrics import Metric
from ...metrics.registry import origin
from ..analysis.results import SystemScores, Table
from ..analysis.signatures import has_own_signature
from ..analysis.view import View
from ..store.record import machine
from . import judge_notes


def _backbones(entry: SystemScores) -> str:
    record = entry.record
    parts = [f"preset {record.preset}"] if record.preset else []
    if record.precision:
        parts.append(record.precision)
    parts += [f"{role} {model}" for role, model in record.backbones.items()]
    return f"{', '.join(parts)}." if parts else ""


def own_notes(entry: SystemScores, table: Table, view: View) -> list[str]:
    """The notes on one row of a table. What only some seeds say is marked with them."""
    seeds: dict[str, list[int]] = {}
    for seed, run, summary in zip(sorted(entry.seeds), entry.runs, entry.summaries, strict=True):
        judged = [run.folder.judgements[metric.name] for metric in view.columns(table) if entry.judgement(metric)]
        for note in dict.fromkeys([*run.record.notes, *summary.remarks, *(n for each in judged for n in each.notes)]):
            seeds.setdefault(note, []).append(seed)
    notes = [
        note if len(some) >= len(entry.seeds) else f"(seed {', '.join(map(str, some))}) {note}"
        for note, some in seeds.items()
    ]
    scores = [metric for metric in (*table.task.metrics, *view.metrics) if metric.is_score]
    varies = any(len({*entry.values(metric)}) > 1 for metric in scores)
    if len(entry.seeds) > 1 and not entry.trivial and not varies:
        notes.append(f"The seeds change nothing: all {len(entry.seeds)} score the same.")
    return [*notes, *blanks(entry, view.columns(table)), *_shortened(entry, table, view.columns(table))]


def blanks(entry: SystemScores, metrics: Sequence[Metric]) -> Iterator[str]:
    """Why the row has no value for some of the metrics."""
    by_reason: dict[str, list[str]] = {}
    for metric in metrics:
        if reason := entry.why_blank(metric):
            by_reason.setdefault(reason, []).append(metric.heading)
    for reason, headings in by_reason.items():
        yield f"{', '.join(headings)} {'is' if len(headings) == 1 else 'are'} left blank, since {reason}."


def _shortened(entry: SystemScores, table: Table, metrics: Sequence[Metric]) -> Iterator[str]:
    limits = [summary.shortest_list for summary in entry.summaries if summary.shortest_list is not None]
    if not limits:
        return
    if deeper := [metric.heading for metric in metrics if metric.cutoff > min(limits) and entry.values(metric)]:
        yield (
            f"Under {table.protocol}, the rankings lose their mentioned items and keep as few as {min(limits)} places. "
            f"They are scored as they are left for {', '.join(deeper)}."
        )


def notes(tables: Sequence[Table], view: View, *, judges: bool = True) -> list[str]:
    """A note that several systems share is given once. Without `judges`, a legend must say who judged."""
    entries = [entry for table in tables for entry in table.entries]
    owners: dict[str, dict[str, None]] = {}
    for table in tables:
        for entry in table.entries:
            for note in filter(None, [_backbones(entry), *own_notes(entry, table, view), *_profiled(entry, view)]):
                owners.setdefault(note, {})[view.names.system(entry)] = None
    said = [f"{', '.join(labels)}: {note}" for note, labels in owners.items()]
    said += [note for entry in entries for note in entry.record.data_notes]
    judged = judge_notes.of_tables(tables, view) if judges else []
    return list(dict.fromkeys([*judged, *said, *_training(tables), *_versions(tables, view)]))


def _versions(tables: Sequence[Table], view: View) -> Iterator[str]:
    for table in tables:
        for metric in filter(has_own_signature, view.columns(table)):
            plugin = origin(metric)
            yield f"{metric.heading} is version {metric.version} of {'a plug-in' if plugin else 'a built-in'} metric."


def _profiled(entry: SystemScores, view: View) -> Iterator[str]:
    if entry.profile and entry.profile.metrics.keys() & {metric.name for metric in view.metrics}:
        yield f"Profiled over {counted(entry.profile.requests, 'request')} on {machine(entry.profile.hardware)}."


def _training(tables: Sequence[Table]) -> list[str]:
    return [
        f"The systems on {table.about.dataset} were not all trained on the same data: "
        + ", ".join(f"{entry.label} on {entry.record.training_fingerprint}" for entry in table.entries)
        + "."
        for table in tables
        if len({entry.record.training_fingerprint for entry in table.entries}) > 1
    ]
