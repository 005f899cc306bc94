"""MultiWOZ's dialogues with a hotel goal (Budzianowski et al. 2018), with the 2.1 labels (Eric et al. 2020)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...core.errors import InputError
from ...core.reading import File
from ..filters import Filter, Preferences, expand
from ..model import Dataset, Dialogue
from .cached import Downloaded
from .common import turn
from .hotels import assemble

BOOKING_SLOTS = ("day", "people", "stay")


@dataclass
class _State:
    semi: dict[str, str]
    book: dict[str, Any]


@dataclass
class _Metadata:
    hotel: _State | None = None


@dataclass
class _Entry:
    text: str
    metadata: _Metadata


@dataclass
class _Record:
    goal: dict[str, Any]
    log: list[_Entry]


class MultiWOZ(Downloaded):
    name = "multiwoz-h"
    tasks = ("extract",)

    def parse(self, files: Mapping[str, File]) -> Dataset:
        validation, test = (read(files[f"{name}.zip"].member(name)) for name in ("val.json", "test.json"))
        notes = ("multiwoz-h has MultiWOZ's 2.1 labels. PEARL's paper uses 2.2, which is multiwoz-h-2.2.",)
        return assemble(self.name, validation, test, files["hotel_db.json"], notes)


def read(file: File) -> list[Dialogue]:
    """The user speaks at even positions. The state after a user's turn is stored with the reply to it."""
    dialogues = []
    for id, record in file.json(dict[str, _Record]).items():
        if not record.goal.get("hotel"):
            continue
        states = tuple(_filters(entry.metadata.hotel) for entry in record.log[1::2] if entry.metadata.hotel)
        if not states or 2 * len(states) != len(record.log):
            raise InputError(f"{file.name}: dialogue {id} lacks a hotel state after some of the user's turns.")
        turns = tuple(turn(entry.text, by_user=place % 2 == 0) for place, entry in enumerate(record.log))
        dialogues.append(Dialogue(id.removesuffix(".json"), turns, Preferences(states[-1], states)))
    return dialogues


def _filters(state: _State) -> tuple[Filter, ...]:
    booking = {f"book{slot}": str(state.book.get(slot, "")) for slot in BOOKING_SLOTS}
    return tuple(sorted(expand(state.semi | booking)))
