"""The data behind the HTML report's browser of examples."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ....metrics.cases import Case
from ...analysis.results import Table
from ...analysis.slices import MAX_SLICES, Slicer, in_order
from ...analysis.view import View
from ...store.folder import context_of, demonstration_ids
from ...tasks.abilities import RankingTask, TalkTask
from ...tasks.base import Line, is_unanswered
from .examples import examples_of

_ITEMS_SHOWN = 5


class _Texts:
    """Titles and demonstrations recur thousands of times, so each text is stored once."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def __call__(self, texts: Iterable[str]) -> list[int]:
        return [self.places.setdefault(text, len(self.places)) for text in texts]


def browser_data(table: Table, view: View) -> dict[str, Any]:
    """The examples that the table scores, each with an answer from each system's first seed."""
    task, texts, metric = table.task, _Texts(), view.diagnostic_metric(table)
    dialogues = table.entries[0].runs[0].folder.dialogues()
    examples: dict[str, dict[str, Any]] = {}
    for entry in table.entries:
        demonstrations = entry.runs[0].folder.demonstrations()
        for case, line, description, scores in examples_of(
            table, entry.first, entry.comparable([metric]), _ITEMS_SHOWN
        ):
            label, prediction, right, note = description
            if is_unanswered(line):
                right, note = None if right is None else False, "no answer"
            if case.id not in examples:
                examples[case.id] = {
                    "id": case.id,
                    "dialogue": case.dialogue,
                    "turns": len(context_of(case.dialogue, case.turn, dialogues)),
                    "label": texts(label),
                    "answers": [],
                }
            evidence, score = _evidence(line, demonstrations), scores.get(metric.name)
            gain = None if score is None else round(metric.gain(score), 4)
            examples[case.id]["answers"].append([texts(prediction), right, note, texts(evidence), gain])
    return {
        "title": view.names.title(table),
        "right": task.right_when,
        "metric": view.names.metric(metric),
        "ranks": isinstance(task, RankingTask),
        "separator": "\n" if isinstance(task, TalkTask) else "; ",
        "systems": [view.names.system(entry) for entry in table.entries],
        "dialogues": dialogues,
        "fields": _add_slices(table, table.entries[-1].first.scored.cases, examples),
        "examples": list(examples.values()),
        "texts": list(texts.places),
    }


def _add_slices(table: Table, cases: Sequence[Case], examples: Mapping[str, Line]) -> list[tuple[str, list[str]]]:
    """Each field with its values. Each example gets its `slices`: for each field, the place of its value."""
    slicer, fields = Slicer(table), []
    for example in examples.values():
        example["slices"] = []
    for field in (name for name in slicer.choices if not slicer.is_part(name)):
        slice_of = slicer.namer(field)
        slice_by_id = {case.id: slice_of(case.dialogue, case.turn) for case in cases}
        places = {value: place for place, value in enumerate(sorted({*slice_by_id.values()}, key=in_order))}
        if len(places) <= MAX_SLICES:
            fields.append((field, list(places)))
            for id, value in slice_by_id.items():
                examples[id]["slices"].append(places[value])
    return fields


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
