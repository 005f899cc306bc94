"""Predictions as MultiWOZ's dialogue states, which hold the slots of all its domains."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ....core.errors import some
from ....core.plurals import counted
from ....datasets import FilterSpace, InputError
from ....datasets.files.fields import plain
from ....datasets.files.user_file import UserFile
from ..prediction_files import Identified, Placed

_DOMAINS = {"attraction", "bus", "hospital", "hotel", "police", "restaurant", "taxi", "train"}
_BOOKING = ("day", "people", "stay")
_PLACEHOLDER = re.compile(r"\[[a-z][\w ]*\]", re.IGNORECASE)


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


def hotel_states(file: UserFile, dialogues: Mapping[str, Any], ids: Sequence[str], space: FilterSpace) -> Placed:
    """A record for each example, from MultiWOZ_Evaluation's layout: a dialogue's turns, or only the last of them.

    A turn is a state, or has one as `state`. The layout holds all of MultiWOZ, so it may have others than `ids`.
    """
    wanted: dict[str, list[str]] = {}
    for id in ids:
        wanted.setdefault(id.lower().rsplit(":", 1)[0] if _is_a_turn(id) else id.lower(), []).append(id)
    records: Placed = []
    others = []
    for id, turns in dialogues.items():
        bare, where = id.lower().removesuffix(".json"), f"{file.name}, {id}"
        if bare not in wanted:
            others.append(id)
            continue
        states = [*map(_unwrapped, turns or [{}])] if isinstance(turns, list) else [_unwrapped(turns)]
        examples = wanted[bare]
        if _is_a_turn(examples[0]) and len(states) != len(examples):
            raise InputError(
                f"{where}: it has {counted(len(states), 'state')}, and --every-turn needs one for each of the "
                f"customer's {len(examples)} turns."
            )
        for example, state in zip(examples, states[-len(examples) :], strict=True):
            if state != {} and not is_state(state, space):
                which = "its last turn" if state is states[-1] else "a turn"
                raise InputError(f"""{where}: {which} has no state, such as {{"hotel": {{"area": "east"}}}}.""")
            records.append((where, {"id": example, "filters": _hotel_slots(state)}))
    if others:
        file.note(f"{some(others, 'dialogue')} not among the examples, and not scored.")
    return records


def _is_a_turn(example: str) -> bool:
    """Whether an example's id ends in a turn's number, as none of MultiWOZ's dialogues' ids does."""
    return bool(re.search(r":\d+$", example))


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
    # A model's placeholder, such as `[hotel_name]`, is one wrong value, and no list.
    slots = {slot: [value] if _PLACEHOLDER.fullmatch(str(value)) else value for slot, value in slots.items()}
    return {("book" if plain(slot) in _BOOKING else "") + plain(slot): value for slot, value in slots.items()}


def _domain(name: str) -> str:
    return plain(name.partition("-")[0])
