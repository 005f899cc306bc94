"""The layout of the Schema-Guided Dialogue dataset, which MultiWOZ 2.2 has too."""

from dataclasses import dataclass, field
from typing import Literal

from ..filters import Filter, Preferences, expand
from ..model import Dialogue
from .common import turn


@dataclass
class _State:
    slot_values: dict[str, list[str]]


@dataclass
class _Frame:
    service: str
    state: _State | None = None
    service_results: list[dict[str, str]] = field(default_factory=list)


@dataclass
class _Turn:
    speaker: Literal["USER", "SYSTEM"]
    utterance: str
    frames: list[_Frame]


@dataclass
class Record:
    dialogue_id: str
    services: list[str]
    turns: list[_Turn]

    def states(self, service: str) -> tuple[tuple[Filter, ...], ...]:
        """One service's state after each of the user's turns."""
        state: tuple[Filter, ...] = ()
        states = []
        for entry in self.turns:
            if entry.speaker == "USER":
                for frame in entry.frames:
                    if frame.service == service and frame.state:
                        state = _filters(frame.state, service)
                states.append(state)
        return tuple(states)

    def dialogue(self, states: tuple[tuple[Filter, ...], ...]) -> Dialogue:
        """The dialogue, with the last of the states as its label."""
        turns = tuple(turn(entry.utterance, by_user=entry.speaker == "USER") for entry in self.turns)
        return Dialogue(
            self.dialogue_id.removesuffix(".json"), turns, Preferences(states[-1] if states else (), states)
        )


def as_one_value(text: str) -> str:
    """The text without `|`, which some restaurants have in their names and which would make two values of it."""
    return text.replace("|", " ")


def _filters(state: _State, service: str) -> tuple[Filter, ...]:
    """A slot's list holds spellings of one value, not several values."""
    slots = (
        expand({slot.removeprefix(f"{service}-"): map(as_one_value, spellings)})
        for slot, spellings in sorted(state.slot_values.items())
    )
    return tuple(ways[0]._replace(spellings=tuple(way.value for way in ways[1:])) for ways in slots if ways)
