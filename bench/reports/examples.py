"""The data behind the HTML report's browser of examples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...datasets import Filter
from ...datasets.filters import expand, grouped
from ...datasets.model import Speaker, Task
from ...datasets.reasoning import without_reasoning
from ...metrics import extract, recommend
from ...metrics.names import Protocol
from ..results import Table
from ..store import context_of, demonstration_ids
from ..tasks import Line, filter_label

_SHOWN, _RIGHT_WITHIN = 5, 10


class Answer(NamedTuple):
    parts: list[int]
    """Its text, as places in the table of texts."""
    right: bool | None
    note: str = ""


class _Texts:
    """Titles and demonstrations recur thousands of times, so each text is stored once."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def __call__(self, texts: Iterable[str]) -> list[int]:
        return [self.places.setdefault(text, len(self.places)) for text in texts]


class _Reader(NamedTuple):
    protocol: Protocol
    titles: Mapping[str, str]
    texts: _Texts

    def wanted(self, label: Line, speakers: Sequence[Speaker]) -> list[str] | None:
        """The label in words, or None for an example that the protocol does not score."""
        if "reference" in label:
            return [label["reference"]]
        if "filters" in label:
            return _filters(filter_label(label).filters)
        targets = recommend.scored_targets(recommend.Label(**label), self.protocol, speakers)
        return [self.titles[item] for item in targets] or None

    def recommend(self, label: Line, line: Line) -> Answer:
        items = [item for item in line["items"] if self.protocol != "novel" or item not in label["mentioned"]]
        rank = next((place for place, item in enumerate(items, start=1) if item in label["targets"]), None)
        note = f"label at rank {rank}" if rank else f"label not in the first {len(items)}"
        return Answer(
            self.texts(self.titles.get(item, item) for item in items[:_SHOWN]), (rank or 999) <= _RIGHT_WITHIN, note
        )

    def respond(self, label: Line, line: Line) -> Answer:
        answer = without_reasoning(line["text"])
        return Answer(self.texts([answer.text]), None, "reasoning taken out" if answer.had_reasoning else "")

    def extract(self, label: Line, line: Line) -> Answer:
        edits = extract.score([filter_label(label)], [line["filters"]], self.protocol).metrics["fed"].value
        return Answer(self.texts(_filters(expand(line["filters"]))), not edits, f"{edits:.0f} edits from the label")


def browsable(table: Table) -> dict[str, Any]:
    """Each system's first seed."""
    runs = [entry.runs[0] for entry in table.entries]
    first = runs[0].folder.stored(runs[0].record)
    texts, dialogues = _Texts(), runs[0].folder.dialogues()
    reader = _Reader(table.protocol, {item["id"]: item["title"] for item in first.catalogue}, texts)
    answer: dict[Task, Callable[[Line, Line], Answer]] = {
        "recommend": reader.recommend,
        "respond": reader.respond,
        "extract": reader.extract,
    }
    examples = {
        label["id"]: {
            "id": label["id"],
            "dialogue": label["dialogue"],
            "turns": len(context_of(label, dialogues)),
            "label": texts(wanted),
            "answers": [],
        }
        for label in first.labels
        if (wanted := reader.wanted(label, first.record.paper_speakers)) is not None
    }
    for folder, record in runs:
        run, demonstrations = folder.stored(record), folder.demonstrations()
        for label, line in zip(run.labels, run.lines, strict=True):
            if label["id"] in examples:
                shown = texts(_evidence(line, demonstrations))
                examples[label["id"]]["answers"].append([*answer[record.task](label, line), shown])
    return {
        "title": f"{table.data} · {table.about.task} · {table.protocol}",
        "right": {"recommend": f"has the label in its first {_RIGHT_WITHIN}", "extract": "is exactly right"}.get(
            first.record.task
        ),
        "ranks": first.record.task == "recommend",
        "systems": [entry.label for entry in table.entries],
        "dialogues": dialogues,
        "examples": list(examples.values()),
        "texts": list(texts.places),
    }


def _filters(filters: Iterable[Filter]) -> list[str]:
    return [f"{key}: {' | '.join(sorted(values))}" for key, values in sorted(grouped(filters).items())]


def _evidence(line: Line, demonstrations: Mapping[str, Line]) -> list[str]:
    """The demonstrations or exemplars that a prediction used, and the rest of its details."""
    turns = [demonstrations[id] for id in demonstration_ids(line) if id in demonstrations]
    shown = [f"demonstration {turn['id']}: {turn['after']} → {turn['text']}" for turn in turns]
    for key, value in line["details"].items():
        for part in () if key == "demonstrations" and turns else value if isinstance(value, list) else [value]:
            if isinstance(part, dict) and "text" in part:
                answer = f" → {part['filters']}" if "filters" in part else ""
                shown.append(f"{key} ({part.get('id') or part.get('agent')}): {part['text']}{answer}")
            else:
                shown.append(f"{key}: {part}")
    return shown
