"""`bench data`: one dataset's counts for each split, or the statistics of several side by side."""

import json
from collections.abc import Sequence
from statistics import fmean

from ....datasets import Dataset, Dialogue
from ....datasets.overlaps import overlaps
from ...analysis.names import DisplayNames, Names
from ...tasks.abilities import RankingTask
from ...tasks.registry import TASKS
from ..model import NO_VALUE, Column, ReportTable, Section, columns
from ..output import Output

_REPEATS = "repeated targets, test"


def describe_datasets(datasets: Sequence[Dataset], format: str) -> str:
    """As `table` or `json`, a single dataset is described split by split."""
    if len(datasets) > 1 or format not in ("table", "json"):
        return dataset_statistics(datasets, DisplayNames()).render(format)
    (dataset,) = datasets
    sizes, shared = _sizes(dataset), overlaps(dataset.splits)
    splits = {split: _counts(dataset, dialogues) for split, dialogues in dataset.splits.items() if dialogues}
    repeats = {split: _repeat_share(dataset, dataset.splits[split]) for split in splits}
    if format == "json":
        basics = {field: getattr(dataset, field) for field in ("name", "fingerprint", "notes", "tasks")}
        return json.dumps({**basics, **sizes, "splits": splits, "repeat_share": repeats, "overlaps": shared}, indent=2)
    counted = dict.fromkeys(what for counts in splits.values() for what in counts)
    rows = [[what, *(f"{counts.get(what, 0):,}" for counts in splits.values())] for what in counted]
    if any(share is not None for share in repeats.values()):
        rows.append(["repeated items", *(_figure(_REPEATS, share) for share in repeats.values())])
    table = ReportTable(
        f"{dataset.name}: {', '.join(f'{count:,} {what}' for what, count in sizes.items())}\n"
        f"tasks: {', '.join(dataset.tasks)}\nfingerprint: {dataset.fingerprint}\n\n",
        [Column("", "text"), *columns("number", *splits)],
        [Section.of(rows)],
        legend=[f"Warning: {sentence}" for sentence in shared] or ["No dialogue is in two splits."],
        notes=[f"Note: {note}" for note in dataset.notes if note not in dataset.overlap_notes],
    )
    return str(Output([], [table]))


def dataset_statistics(datasets: Sequence[Dataset], names: Names) -> Output:
    """A column for each dataset, as in DCRS's Table 2."""
    figures = [_statistics(dataset) for dataset in datasets]
    blank = dict.fromkeys(what for column in figures for what in column)
    legend = ["A turn is all that one speaker says in a row."]
    if _REPEATS in blank:
        legend.append("A repeated target is an item that the dialogue has already mentioned.")
    if any(len(column) < len(blank) for column in figures):
        legend.append("A dash stands where a dataset has no such thing.")
    table = ReportTable(
        "Statistics of the datasets.",
        [Column("", "text"), *columns("number", *(names.dataset(dataset.name) for dataset in datasets))],
        [Section.of([what.capitalize(), *(_figure(what, column.get(what)) for column in figures)] for what in blank)],
        legend=legend,
        notes=[note for dataset in datasets for note in dataset.notes],
        label="tab:datasets",
    )
    return Output(
        [{"dataset": data.name, **blank, **column} for data, column in zip(datasets, figures, strict=True)], [table]
    )


def _sizes(dataset: Dataset) -> dict[str, int]:
    sizes = {
        "items": len(dataset.catalogue),
        "entities": len(dataset.graph.entities),
        "relations": dataset.graph.relations,
        "edges": len(dataset.graph.edges),
        "filter keys": len(dataset.space.keys),
    }
    return {what: count for what, count in sizes.items() if count}


def _counts(dataset: Dataset, dialogues: Sequence[Dialogue]) -> dict[str, int]:
    counts = {"dialogues": len(dialogues), "turns": sum(len(dialogue.turns) for dialogue in dialogues)}
    for task in dataset.tasks:
        counts |= TASKS[task].counts(dialogues)
    return counts


def _repeat_share(dataset: Dataset, dialogues: Sequence[Dialogue]) -> float | None:
    tasks = (TASKS[name] for name in dataset.tasks)
    return next((task.repeat_share(dialogues) for task in tasks if isinstance(task, RankingTask)), None)


def _statistics(dataset: Dataset) -> dict[str, float]:
    dialogues = [dialogue for split in dataset.splits.values() for dialogue in split]
    words = [len(turn.text.split()) for dialogue in dialogues for turn in dialogue.turns]
    figures: dict[str, float] = {"dialogues": len(dialogues)}
    figures |= {f"dialogues, {split}": len(in_split) for split, in_split in dataset.splits.items() if in_split}
    figures |= {"turns": len(words), "words per turn": fmean(words), **_sizes(dataset)}
    for task in dataset.tasks:
        figures |= {f"{what}, test": count for what, count in TASKS[task].counts(dataset.splits["test"]).items()}
    share = _repeat_share(dataset, dataset.splits["test"])
    return figures if share is None else figures | {_REPEATS: share}


def _figure(what: str, value: float | None) -> str:
    if value is None:
        return NO_VALUE
    if what == _REPEATS:
        return f"{value:.1%}"
    return f"{value:,}" if isinstance(value, int) else f"{value:.1f}"
