"""Predictions as MultiWOZ's dialogue states, which hold the slots of all its domains."""

from collections.abc import Mapping, Sequence
from typing import Any

from ....core.errors import some
from ....datasets import FilterSpace, InputError
from ....datasets.files.fields import plain
from ....datasets.files.user_file import UserFile
from ..prediction_files import Identified, Placed

_DOMAINS = {"attraction", "bus", "hospital", "hotel", "police", "restaurant", "taxi", "train"}
_BOOKING = ("day", "people", "stay")


def has_states(dialogues: Mapping[str, Any], space: FilterSpace) -> bool:
    """Whether an object from ids to predictions is in MultiWOZ_Evaluation's layout."""
    has_turns = all(isinstance(turns, list) for turns in dialogues.values())
    return has_turns or any(is_state(_unwrapped(last), space) for last in dialogues.values())


def is_state(value: object, space: FilterSpace) -> bool:
    """Whether it is `{"hotel": {"area": "east"}}` or `{"hotel-area": "east"}`, and not the dataset's own filters."""
    if not isinstance(value, Mapping):
        return False
    keys = {plain(key.name) for key in space.keys}
    names = [name for name in value if plain(name) not in keys]
    has_domain = any(_domain(name) in _DOMAINS and ("-" in name or isinstance(value[name], Mapping)) for name in names)
    return has_domain and len(names) == len(value)


def with_hotel_filters(record: dict[str, Any], space: FilterSpace) -> dict[str, Any]:
    """The record of one example. If its filters are a state, the hotel's slots take their place."""
    states = {name: value for name, value in record.items() if Identified.holds("filters", [name])}
    return record | {name: _hotel_slots(state) for name, state in states.items() if is_state(state, space)}


def last_states(file: UserFile, dialogues: Mapping[str, Any], ids: Sequence[str], space: FilterSpace) -> Placed:
    """A record for each dialogue, from MultiWOZ_Evaluation's layout: its turns, or only the last of them.

    A turn is a state, or has one as `state`. The layout holds all of MultiWOZ, so it may have others than `ids`.
    """
    wanted = {id.lower() for id in ids}
    records: Placed = []
    others = []
    for id, turns in dialogues.items():
        bare, where = id.lower().removesuffix(".json"), f"{file.name}, {id}"
        if bare not in wanted:
            others.append(id)
            continue
        last = (turns or [{}])[-1] if isinstance(turns, list) else turns
        state = _unwrapped(last)
        if state != {} and not is_state(state, space):
            raise InputError(f"""{where}: its last turn has no state, such as {{"hotel": {{"area": "east"}}}}.""")
        records.append((where, {"id": bare, "filters": _hotel_slots(state)}))
    if others:
        file.note(f"{some(others, 'dialogue')} not among the examples, and not scored.")
    return records


def _unwrapped(turn: Any) -> Any:
    """What a turn has as its `state`, or else the turn itself."""
    fields = turn.items() if isinstance(turn, Mapping) else ()
    return next((value for name, value in fields if plain(name) == "state"), turn)


def _hotel_slots(state: Mapping[str, Any]) -> dict[str, Any]:
    """By the dataset's keys. MultiWOZ's own files divide a domain's slots into `semi` and `book`."""
    slots: dict[str, Any] = {}
    for name, value in state.items():
        if _domain(name) == "hotel":
            slots |= value if isinstance(value, Mapping) else {name.partition("-")[2] or name: value}
    for part in ("semi", "book"):
        if isinstance(slots.get(part), Mapping):
            slots |= slots.pop(part)
    slots.pop("booked", None)
    return {("book" if plain(slot) in _BOOKING else "") + plain(slot): value for slot, value in slots.items()}


def _domain(name: str) -> str:
    return plain(name.partition("-")[0])
