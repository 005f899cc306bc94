"""The data behind the HTML report's browser of examples."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..analysis.results import Table
from ..analysis.scoring import RunScorer
from ..store.folder import context_of, demonstration_ids
from ..tasks.base import Line

_ITEMS_SHOWN = 5


class _Texts:
    """Titles and demonstrations recur thousands of times, so each text is stored once."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def __call__(self, texts: Iterable[str]) -> list[int]:
        return [self.places.setdefault(text, len(self.places)) for text in texts]


def browsable(table: Table) -> dict[str, Any]:
    """The examples that the table scores, each with an answer from each system's first seed."""
    runs = [entry.runs[0] for entry in table.entries]
    task, texts, dialogues = table.task, _Texts(), runs[0].folder.dialogues()
    examples: dict[str, dict[str, Any]] = {}
    for run in runs:
        scorer, demonstrations = RunScorer(run), run.folder.demonstrations()
        lines = {line["id"]: line for line in scorer.stored.lines}
        for case in scorer.scored(table.protocol).cases:
            label, prediction, right, note = task.describe(case, lines[case.id], _ITEMS_SHOWN)
            if case.id not in examples:
                examples[case.id] = {
                    "id": case.id,
                    "dialogue": case.dialogue,
                    "turns": len(context_of(case.dialogue, case.turn, dialogues)),
                    "label": texts(label),
                    "answers": [],
                }
            evidence = _evidence(lines[case.id], demonstrations)
            examples[case.id]["answers"].append([texts(prediction), right, note, texts(evidence)])
    return {
        "title": f"{table.data} · {task.name} · {table.protocol}",
        "right": task.right_when,
        "ranks": task.ranks,
        "separator": "\n" if task.is_talk else "; ",
        "systems": [entry.label for entry in table.entries],
        "dialogues": dialogues,
        "examples": list(examples.values()),
        "texts": list(texts.places),
    }


def _evidence(line: Line, demonstrations: Mapping[str, Line]) -> list[str]:
    """The demonstrations or exemplars that a prediction used, and the rest of its details."""
    turns = [demonstrations[id] for id in demonstration_ids(line) if id in demonstrations]
    shown = [f"demonstration {turn['id']}: {turn['after']} → {turn['text']}" for turn in turns]
    for key, value in line["details"].items():
        if key != "demonstrations" or not turns:
            parts = value if isinstance(value, list) else [value]
            shown += [_detail(key, part) for part in parts]
    return shown


def _detail(key: str, part: object) -> str:
    if not isinstance(part, dict) or "text" not in part:
        return f"{key}: {part}"
    answer = f" → {part['filters']}" if "filters" in part else ""
    return f"{key} ({part.get('id') or part.get('agent')}): {part['text']}{answer}"
