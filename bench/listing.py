"""What `bench list` and `bench data` print."""

import json
from pathlib import Path
from typing import Any

from ..datasets.errors import unknown
from ..datasets.registry import DATASETS, load
from ..datasets.summary import overlaps, repeat_share, split_statistics
from ..metrics.names import METRICS, PROTOCOLS
from ..systems.registry import SYSTEMS, find, installed
from .layout import columns


def _contents() -> dict[str, list[dict[str, Any]]]:
    return {
        "systems": [{"name": name, "tasks": e.tasks, "summary": e.summary} for name, e in SYSTEMS.items()]
        + [{"name": name, "tasks": (), "summary": f"Installed: {point.value}"} for name, point in installed().items()],
        "datasets": [{"name": name, "tasks": e.tasks, "summary": e.summary} for name, e in DATASETS.items()],
        "metrics": [
            {
                "name": name,
                "task": task or "any, from bench profile",
                "better": better,
                "protocols": (*PROTOCOLS[task],) if task else (),
            }
            for name, (_, task, better, *_) in METRICS.items()
        ],
    }


def _settings(system: str) -> list[dict[str, Any]]:
    from ..systems.presets import preset_values

    presets = {name: preset_values(find(system), name) for name in ("small", "paper", "smoke")}
    return [{"name": key} | {name: values[key] for name, values in presets.items()} for key in presets["small"]]


def listing(what: str | None, format: str) -> str:
    """`what` is a kind, None for all kinds, or a system's name for its settings."""
    kinds = _contents()
    if what and what.lower() in kinds:
        kinds = {what.lower(): kinds[what.lower()]}
    elif what and (":" in what or what.lower() in [row["name"] for row in kinds["systems"]]):
        kinds = {"settings": _settings(what)}
    elif what is not None:
        raise unknown("list", what, [*kinds, *SYSTEMS])
    if _is_json(format):
        return json.dumps([{**row, "kind": kind} for kind, rows in kinds.items() for row in rows], indent=2)
    return "\n\n".join(_table(kind, rows) for kind, rows in kinds.items())


def _table(kind: str, rows: list[dict[str, Any]]) -> str:
    if not rows:
        return f"There are no {kind}."
    cells = [[", ".join(value) if isinstance(value, tuple) else str(value) for value in row.values()] for row in rows]
    return columns([kind, *list(rows[0])[1:]], cells, text=len(rows[0]))


def describe_dataset(name: str, data_dir: Path | None, format: str) -> str:
    as_json = _is_json(format)
    dataset = load(name, data_dir)
    name = dataset.name
    graph = dataset.graph
    sizes = {"items": len(dataset.catalogue), "entities": len(graph.entities)}
    sizes |= {"relations": graph.relations, "edges": len(graph.edges), "filter keys": len(dataset.space.keys)}
    sizes = {what: count for what, count in sizes.items() if count}
    splits = {split: split_statistics(dialogues) for split, dialogues in dataset.splits.items() if dialogues}
    repeats = {split: repeat_share(dataset.splits[split]) for split in splits}
    shared = overlaps(dataset.splits)
    if as_json:
        about = {"name": name, "fingerprint": dataset.fingerprint, "notes": dataset.notes, "tasks": dataset.tasks}
        return json.dumps({**about, **sizes, "splits": splits, "repeat_share": repeats, "overlaps": shared}, indent=2)
    rows = [[what, *(f"{counts[what]:,}" for counts in splits.values())] for what in next(iter(splits.values()))]
    if "recommend" in dataset.tasks:
        rows.append(["repeated items", *("-" if share is None else f"{share:.1%}" for share in repeats.values())])
    notes = [note for note in dataset.notes if not note.endswith(tuple(shared))]
    return "\n".join(
        [
            f"{name}: {', '.join(f'{count:,} {what}' for what, count in sizes.items())}",
            f"fingerprint: {dataset.fingerprint}\n",
            columns(["", *splits], rows, text=1),
            "",
            *([f"Warning: {sentence}" for sentence in shared] or ["No dialogue is in two splits."]),
            *(f"Note: {note}" for note in notes),
        ]
    )


def _is_json(format: str) -> bool:
    if format.lower() not in ("table", "json"):
        raise unknown("format", format, ("table", "json"))
    return format.lower() == "json"
