"""The sentences that must stand beside scores: on judges and sample sizes, and on how the runs were made."""

import math
from collections.abc import Iterator, Sequence

from ...core.plurals import counted
from ...datasets.overlaps import tells_of_leak
from ...metrics import Metric
from ...metrics.registry import origin
from ..analysis.results import SystemScores, Table
from ..analysis.sample_size import sample_size
from ..analysis.signatures import has_own_signature
from ..analysis.view import View
from ..store.judgements import Agreement
from ..store.record import machine
from ..tasks.abilities import RankingTask
from .model import distinct
from .tuning_notes import on_tuning

INTERVAL = "[ ]: 95% interval over test dialogues."


def topic(table: Table) -> str:
    """The protocols of one dataset and task score the same runs, so they share most notes."""
    return f"{table.data} {table.task.name}"


def on_columns(tables: Sequence[Table], view: View) -> list[str]:
    """For a legend: the scores whose `n` is not the table's, and then `on_scoring`."""
    sizes = (
        f"{view.names.title(table)}: {note}" if len(tables) > 1 else note
        for table in tables
        if (note := _on_sizes(table, view))
    )
    return [*sizes, *on_scoring(tables, view)]


def on_scoring(tables: Sequence[Table], view: View) -> list[str]:
    """What any table of these scores must say: leaks, the labels' origins, tuning, judges and dropped titles."""
    return [
        *_on_leaks(tables, view),
        *on_labels(tables),
        *on_tuning(tables, view),
        *on_judges(tables, view),
        *on_unknown_titles(tables, view),
    ]


def _on_leaks(tables: Sequence[Table], view: View) -> list[str]:
    """The notes on the data have the details, but a paper's table leaves those out."""
    return distinct(
        f"Some scored dialogues of {view.names.data(table)} are, whole or in part, in its training data too."
        for table in tables
        if any(tells_of_leak(note, table.record.split) for entry in table.entries for note in entry.record.data_notes)
    )


def on_unknown_titles(tables: Sequence[Table], view: View) -> list[str]:
    if view.drop_unknown and any(isinstance(table.task, RankingTask) for table in tables):
        return ["Titles outside the catalogue were dropped before scoring."]
    return []


def on_labels(tables: Sequence[Table]) -> list[str]:
    """How many of the scored labels are logged, model-labelled or checked, where some are."""
    origins = ((table, summary.label_origins) for table in tables for e in table.entries for summary in e.summaries)
    return distinct(f"{table.record.dataset}: {sentence}" for table, sentence in origins if sentence)


def _on_sizes(table: Table, view: View) -> str | None:
    headings: dict[str, list[str]] = {}
    for metric in view.columns(table):
        if sizes := _other_sizes(table, metric, view):
            headings.setdefault(sizes, []).append(view.names.metric(metric))
    listed = "; ".join(f"{sizes} in {', '.join(names)}" for sizes, names in headings.items())
    return f"n is not {table.n:,} everywhere: it is {listed}." if headings else None


def _other_sizes(table: Table, metric: Metric, view: View) -> str | None:
    """`72`, or `72 (a, b) and 70 (c)` where the rows differ. None if all have the table's `n`."""
    systems: dict[int, list[str]] = {}
    for entry in table.having(metric):
        systems.setdefault(sample_size(entry, metric, table), []).append(view.names.system(entry))
    if systems.keys() <= {table.n}:
        return None
    if len(systems) == 1:
        return f"{next(iter(systems)):,}"
    return " and ".join(f"{size:,} ({', '.join(names)})" for size, names in systems.items() if size != table.n)


def on_judges(tables: Sequence[Table], view: View) -> list[str]:
    return distinct(on_judge(e, metric) for table in tables for metric in view.columns(table) for e in table.entries)


def on_judge(entry: SystemScores, metric: Metric) -> str | None:
    """For a judged score: that it is model-labelled, by which model, and how that agrees with people."""
    judgement = entry.judgement(metric)
    if judgement is None:
        return None
    scale = f"the share of wins against {judgement.versus}" if judgement.versus else f"from 1 to {judgement.levels}"
    sample = f", on {counted(judgement.limit, 'dialogue')}" if judgement.limit else ""
    agreements = "; ".join(map(_agreement, judgement.known_agreements()))
    measured = f"(Spearman): {agreements}" if agreements else "was never measured"
    labelled = f"{metric.heading} is model-labelled by {judgement.model}, {scale}{sample}"
    return f"{labelled}. Its agreement with people {measured}."


def _agreement(agreement: Agreement) -> str:
    interval = f" [{agreement.interval[0]:.2f}, {agreement.interval[1]:.2f}]" if agreement.interval else ""
    length = "" if agreement.length is None else f", where length alone has {agreement.length:.2f}"
    return f"{agreement.spearman:.2f}{interval} on {counted(agreement.n, agreement.unit)} of {agreement.source}{length}"


def on_runs(tables: Sequence[Table], view: View) -> list[str]:
    """Presets, backbones, and the notes of systems, scorer and data. A note that systems share is given once."""
    systems: dict[str, list[str]] = {}
    for table in tables:
        metrics = view.columns(table)
        for entry in table.entries:
            for note in distinct(
                [_on_backbones(entry), *on_row(entry, table, metrics, view), _on_profile(entry, view)]
            ):
                systems.setdefault(note, []).append(view.names.system(entry))
    return distinct(
        [
            *(f"{', '.join(distinct(names))}: {note}" for note, names in systems.items()),
            *(note for table in tables for entry in table.entries for note in entry.record.data_notes),
            *map(_on_training_data, tables),
            *(_on_version(metric) for table in tables for metric in view.columns(table) if has_own_signature(metric)),
        ]
    )


def on_row(entry: SystemScores, table: Table, metrics: Sequence[Metric], view: View) -> list[str]:
    """The notes on one system's scores in these columns. One that only some seeds have starts with those seeds."""
    seeds: dict[str, list[int]] = {}
    for seed, scores in sorted(entry.seeds.items()):
        judgements = [scores.run.folder.judgements[metric.name] for metric in metrics if entry.judgement(metric)]
        of_judges = (note for judgement in judgements for note in judgement.notes)
        for note in distinct([*scores.run.record.notes, *scores.summary.remarks, *of_judges]):
            seeds.setdefault(note, []).append(seed)
    notes = [
        note if len(some) >= len(entry.seeds) else f"(seed {', '.join(map(str, some))}) {note}"
        for note, some in seeds.items()
    ]
    varies = any(len({*entry.values(metric)}) > 1 for metric in (*table.task.metrics, *view.metrics) if metric.is_score)
    if len(entry.seeds) > 1 and not entry.trivial and not varies:
        notes.append(f"The seeds change nothing: all {len(entry.seeds)} score the same.")
    return [*notes, *on_blanks(entry, metrics), *_on_short_lists(entry, table, metrics)]


def on_blanks(entry: SystemScores, metrics: Sequence[Metric]) -> Iterator[str]:
    """Why the row has no value for some of the metrics."""
    by_reason: dict[str, list[str]] = {}
    for metric in metrics:
        if reason := entry.why_blank(metric):
            by_reason.setdefault(reason, []).append(metric.heading)
    for reason, headings in by_reason.items():
        yield f"{', '.join(headings)} {'is' if len(headings) == 1 else 'are'} left blank, since {reason}."


def _on_short_lists(entry: SystemScores, table: Table, metrics: Sequence[Metric]) -> Iterator[str]:
    lengths = (summary.shortest_list for summary in entry.summaries if summary.shortest_list is not None)
    shortest = min(lengths, default=math.inf)
    if deeper := [metric.heading for metric in metrics if metric.cutoff > shortest and entry.values(metric)]:
        yield (
            f"Under {table.protocol}, the rankings lose their mentioned items and keep as few as {shortest} places. "
            f"They are scored as they are left for {', '.join(deeper)}."
        )


def _on_backbones(entry: SystemScores) -> str | None:
    record = entry.record
    models = (f"{role} {model}" for role, model in record.backbones.items())
    parts = distinct([record.preset and f"preset {record.preset}", record.precision, *models])
    return f"{', '.join(parts)}." if parts else None


def _on_profile(entry: SystemScores, view: View) -> str | None:
    if entry.profile and entry.profile.metrics.keys() & {metric.name for metric in view.metrics}:
        return f"Profiled over {counted(entry.profile.requests, 'request')} on {machine(entry.profile.hardware)}."
    return None


def _on_training_data(table: Table) -> str | None:
    if len({entry.record.training_fingerprint for entry in table.entries}) == 1:
        return None
    listed = ", ".join(f"{entry.label} on {entry.record.training_fingerprint}" for entry in table.entries)
    return f"The systems on {table.record.dataset} were not all trained on the same data: {listed}."


def _on_version(metric: Metric) -> str:
    kind = "a plug-in" if origin(metric) else "a built-in"
    options = f" ({metric.signature_options})" if metric.signature_options else ""
    return f"{metric.heading} is version {metric.version} of {kind} metric{options}."
