"""What `bench data` prints."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ...datasets import Dataset, Dialogue, load
from ...datasets.overlaps import overlaps
from ..analysis.names import Names
from ..tasks.abilities import RankingTask
from ..tasks.registry import TASKS
from .output import is_json
from .rows import Row
from .sheet import Sheet
from .text_table import columns

_REPEATS = "repeated targets, test"


def describe_dataset(name: str, data_dir: Path | None, format: str) -> str:
    """Load and validate a dataset, and give its counts as `table` or `json`."""
    as_json = is_json(format)
    dataset = load(name, data_dir)
    sizes = _sizes(dataset)
    splits = {split: _counts(dataset, dialogues) for split, dialogues in dataset.splits.items() if dialogues}
    repeats = {split: _repeat_share(dataset, dataset.splits[split]) for split in splits}
    shared = overlaps(dataset.splits)
    if as_json:
        about = {
            "name": dataset.name,
            "fingerprint": dataset.fingerprint,
            "notes": dataset.notes,
            "tasks": dataset.tasks,
        }
        return json.dumps({**about, **sizes, "splits": splits, "repeat_share": repeats, "overlaps": shared}, indent=2)
    rows = [[what, *(f"{counts[what]:,}" for counts in splits.values())] for what in next(iter(splits.values()))]
    if any(share is not None for share in repeats.values()):
        rows.append(["repeated items", *("-" if share is None else f"{share:.1%}" for share in repeats.values())])
    notes = [note for note in dataset.notes if not note.endswith(tuple(shared))]
    return "\n".join(
        [
            f"{dataset.name}: {', '.join(f'{count:,} {what}' for what, count in sizes.items())}",
            f"tasks: {', '.join(dataset.tasks)}",
            f"fingerprint: {dataset.fingerprint}\n",
            columns(["", *splits], rows, text=1),
            "",
            *([f"Warning: {sentence}" for sentence in shared] or ["No dialogue is in two splits."]),
            *(f"Note: {note}" for note in notes),
        ]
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


def dataset_statistics(datasets: Sequence[Dataset], names: Names) -> tuple[list[Row], Sheet]:
    """A column for each dataset, as in DCRS's Table 2."""
    figures = [_statistics(dataset) for dataset in datasets]
    kinds = dict.fromkeys(what for own in figures for what in own)
    rows = [{"dataset": data.name, **kinds, **own} for data, own in zip(datasets, figures, strict=True)]
    cells = [[what.capitalize(), *(_figure(what, own.get(what)) for own in figures)] for what in kinds]
    header = ["", *(names.dataset(dataset.name) for dataset in datasets)]
    legend = "A turn is all that one speaker says in a row."
    if _REPEATS in kinds:
        legend += " A repeated target is an item that the dialogue has already mentioned."
    notes = [note for dataset in datasets for note in dataset.notes]
    return rows, Sheet("Statistics of the datasets.", header, cells, notes=notes, legend=legend, label="tab:datasets")


def _statistics(dataset: Dataset) -> dict[str, float]:
    dialogues = [dialogue for split in dataset.splits.values() for dialogue in split]
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    found: dict[str, float] = {"dialogues": len(dialogues)}
    found |= {f"dialogues, {split}": len(own) for split, own in dataset.splits.items() if own}
    found |= {"turns": len(turns), "words per turn": fmean(len(turn.text.split()) for turn in turns), **_sizes(dataset)}
    for task in dataset.tasks:
        found |= {f"{what}, test": count for what, count in TASKS[task].counts(dataset.splits["test"]).items()}
    share = _repeat_share(dataset, dataset.splits["test"])
    return found if share is None else found | {_REPEATS: share}


def _figure(what: str, value: float | None) -> str:
    if value is None:
        return "-"
    if what == _REPEATS:
        return f"{value:.1%}"
    return f"{value:,}" if isinstance(value, int) else f"{value:.1f}"
