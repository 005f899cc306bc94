"""A saved folder's training data: the catalogue, the graph, the filter keys, and dialogues with or without text."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NoReturn, NotRequired

from typing_extensions import TypedDict

from ...core.digest import digest
from ...core.errors import InputError
from ...core.memory import uncollected
from ...datasets import Dialogue, Filter, Graph, Item, TrainingData, Turn
from ...datasets.filters import FilterKey, FilterSpace, Preferences
from ...datasets.model import ContextTurn, LoggedDialogue, Speaker, WordGraph, context_turns
from .manifest import SavedData, SavedFolder
from .watched import WatchedData, watching_text

_DATA = "data"
_CATALOGUE, _GRAPH, _FILTERS = f"{_DATA}/catalogue.jsonl", f"{_DATA}/graph.json", f"{_DATA}/filters.json"

_Pair = tuple[str, str, tuple[str, ...]]


class _Item(TypedDict):
    id: str
    title: str
    entity: int
    attributes: list[_Pair]


class _Graph(TypedDict):
    entities: tuple[str, ...]
    relations: int
    edges: tuple[tuple[int, int, int], ...]


class _Space(TypedDict):
    domain: str
    keys: tuple[FilterKey, ...]


class _WordGraph(TypedDict):
    edges: tuple[tuple[str, str], ...]
    notes: tuple[str, ...]


class _Turn(TypedDict):
    speaker: Speaker
    text: NotRequired[str]
    masked: NotRequired[str]
    items: tuple[str, ...]
    entities: tuple[int, ...]


class _Dialogue(TypedDict):
    id: str
    is_log: bool
    turns: list[_Turn]
    context_turns: NotRequired[list[int]]
    filters: NotRequired[list[_Pair]]
    states: NotRequired[list[list[_Pair] | None] | None]


def write_catalogue(folder: Path, data: TrainingData) -> None:
    """Write what all tasks share: the items, the graph and the filter keys."""
    (folder / _DATA).mkdir(exist_ok=True)
    space = {"domain": data.space.domain, "keys": [asdict(key) for key in data.space.keys]}
    (folder / _CATALOGUE).write_bytes(_json_lines(item._asdict() for item in data.catalogue))
    (folder / _GRAPH).write_bytes(_json_lines([data.graph._asdict()]))
    (folder / _FILTERS).write_bytes(_json_lines([space]))


def write_dialogues(folder: Path, split: str, dialogues: Sequence[Dialogue], *, with_text: bool) -> str:
    """Write the dialogues, and return the file's name."""
    return write_shared(folder, f"{split}.jsonl", [_record(dialogue, with_text) for dialogue in dialogues])


def write_shared(folder: Path, name: str, records: Iterable[object]) -> str:
    """Write JSON lines, and return the file's name. That has a digest, so tasks with the same records share it."""
    content = _json_lines(records)
    path = f"{_DATA}/{Path(name).stem}-{digest(content.decode())[:8]}{Path(name).suffix}"
    (folder / path).write_bytes(content)
    return path


class DataReader:
    """Reads each of a folder's data files once, for all of its tasks."""

    def __init__(self, folder: SavedFolder) -> None:
        self._folder = folder
        self._dialogues = cache(self._read_dialogues)

    @cached_property
    def catalogue(self) -> list[Item]:
        items = self._folder.file(_CATALOGUE).json_lines(_Item)
        return [Item(item["id"], item["title"], item["entity"], _filters(item["attributes"])) for item in items]

    @cached_property
    def graph(self) -> Graph:
        return Graph(**self._folder.file(_GRAPH).json(_Graph))

    @cached_property
    def space(self) -> FilterSpace:
        return FilterSpace(**self._folder.file(_FILTERS).json(_Space))

    @uncollected()
    def training_data(self, files: SavedData) -> TrainingData:
        """Reading a part that the folder lacks raises `InputError`, so that nothing is computed from a blank."""
        train, valid = self._dialogues(files.train), self._dialogues(files.valid)
        word_graph = cache(partial(self._word_graph, files.word_graph))
        data = WatchedData(train, valid, self.catalogue, self.graph, self.space, word_graph)
        vars(data)["fingerprint"] = files.fingerprint  # its cached property
        return data

    def _read_dialogues(self, name: str) -> list[Dialogue]:
        records = list(self._folder.file(name).json_lines(_Dialogue))
        dialogues = list(map(_dialogue, records))
        if all("text" in turn for record in records for turn in record["turns"]):
            return dialogues
        return watching_text(dialogues, partial(self._lacks, "the training text", "Save it again with --keep-text."))

    def _word_graph(self, name: str | None) -> WordGraph:
        if name is None:
            self._lacks("the word graph", "Let its fit call data.word_graph(), and save it again.")
        return WordGraph(**self._folder.file(name).json(_WordGraph))

    def _lacks(self, part: str, remedy: str) -> NoReturn:
        raise InputError(f"The system reads {part}, which {self._folder.name} does not hold. {remedy}")


def _record(dialogue: Dialogue, with_text: bool) -> dict[str, Any]:
    left_out = () if with_text else ("text", "masked")
    turns = [{name: value for name, value in turn._asdict().items() if name not in left_out} for turn in dialogue.turns]
    label = dialogue.preferences._asdict() if dialogue.preferences else {}
    places = context_turns([dialogue]).get(dialogue.id)
    context = {"context_turns": places} if places else {}
    return {"id": dialogue.id, "is_log": isinstance(dialogue, LoggedDialogue), "turns": turns, **context, **label}


def _dialogue(record: _Dialogue) -> Dialogue:
    kinds = dict.fromkeys(record.get("context_turns", ()), ContextTurn)
    turns = tuple(
        kinds.get(place, Turn)(
            turn["speaker"], turn.get("text", ""), turn.get("masked", ""), turn["items"], turn["entities"]
        )
        for place, turn in enumerate(record["turns"])
    )
    label = None
    if "filters" in record:
        states = record.get("states")
        by_turn = None if states is None else tuple(None if state is None else _filters(state) for state in states)
        label = Preferences(_filters(record["filters"]), by_turn)
    return (LoggedDialogue if record["is_log"] else Dialogue)(record["id"], turns, label)


def _filters(pairs: Iterable[_Pair]) -> tuple[Filter, ...]:
    return tuple(map(Filter._make, pairs))


def _json_lines(records: Iterable[object]) -> bytes:
    return "".join(f"{json.dumps(record, separators=(',', ':'))}\n" for record in records).encode()
