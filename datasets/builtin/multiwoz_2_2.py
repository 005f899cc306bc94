"""MultiWOZ's dialogues with a hotel, with the 2.2 labels (Zang et al. 2020) that PEARL's paper uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ...core.reading import File
from ..filters import Filter, Preferences, expand
from ..model import Dataset, Dialogue
from .cached import Downloaded
from .hotels import assemble, turn


@dataclass
class _State:
    slot_values: dict[str, list[str]]


@dataclass
class _Frame:
    service: str
    state: _State | None = None


@dataclass
class _Turn:
    speaker: Literal["USER", "SYSTEM"]
    utterance: str
    frames: list[_Frame]


@dataclass
class _Record:
    dialogue_id: str
    services: list[str]
    turns: list[_Turn]


class MultiWOZ22(Downloaded):
    name = "multiwoz-h-2.2"
    tasks = ("extract",)

    def parse(self, files: Mapping[str, File]) -> Dataset:
        validation, test = (
            [dialogue for name, file in files.items() if name.startswith(folder) for dialogue in read(file)]
            for folder in ("dev/", "test/")
        )
        return assemble(self.name, validation, test, files["hotel_db.json"], ())


def read(file: File) -> list[Dialogue]:
    return [_dialogue(record) for record in file.json(list[_Record]) if "hotel" in record.services]


def _dialogue(record: _Record) -> Dialogue:
    state: tuple[Filter, ...] = ()
    states = []
    for entry in record.turns:
        if entry.speaker == "USER":
            for frame in entry.frames:
                if frame.service == "hotel" and frame.state:
                    state = _filters(frame.state)
            states.append(state)
    turns = tuple(turn(entry.utterance, by_user=entry.speaker == "USER") for entry in record.turns)
    return Dialogue(record.dialogue_id.removesuffix(".json"), turns, Preferences(state, tuple(states)))


def _filters(state: _State) -> tuple[Filter, ...]:
    """A slot's list holds spellings of one value, not several values."""
    slots = (expand({slot.removeprefix("hotel-"): values}) for slot, values in sorted(state.slot_values.items()))
    return tuple(ways[0]._replace(spellings=tuple(way.value for way in ways[1:])) for ways in slots if ways)
