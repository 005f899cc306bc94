"""What `bench data` prints."""

import json
from collections.abc import Sequence
from pathlib import Path

from ...datasets import Dataset, Dialogue, load
from ...datasets.overlaps import overlaps
from ..tasks.registry import TASKS
from .output import is_json
from .text_table import columns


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
    shares = (TASKS[task].repeat_share(dialogues) for task in dataset.tasks)
    return next((share for share in shares if share is not None), None)
