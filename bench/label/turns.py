"""The customers' turns of a user's folder, with what is known of their labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...datasets import Dataset, Dialogue, InputError, load
from ...datasets.labels import TurnSources, turn_key
from ...datasets.model import TurnLabelledDialogue

_NO_SOURCES = TurnSources((), None)


class CustomerTurn(NamedTuple):
    key: str
    dialogue: Dialogue
    number: int
    """Among the customer's turns, from 1."""
    place: int
    """Among all the dialogue's turns, from 0."""
    sources: TurnSources


def load_for_labelling(folder: Path) -> Dataset:
    """Raises `InputError` if it is no folder of the user's, or has no filter keys."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Make one with `bench import`.")
    dataset = load(folder)
    if not dataset.space.keys:
        raise InputError(f"{folder} has no filters file. Write one, or have `bench import` propose one.")
    return dataset


def turns_by_chat(dataset: Dataset) -> Iterator[list[CustomerTurn]]:
    """Those of each chat that has a customer, in every split."""
    for dialogue in (dialogue for dialogues in dataset.splits.values() for dialogue in dialogues):
        turns, said = [], []
        for place, turn in enumerate(dialogue.turns):
            if turn.speaker == "seeker":
                said.append(turn.text)
                key = turn_key(dialogue.id, said)
                turns.append(CustomerTurn(key, dialogue, len(said), place, dataset.label_sources.get(key, _NO_SOURCES)))
        if turns:
            yield turns


def open_chats(dataset: Dataset) -> list[list[CustomerTurn]]:
    """The chats whose file has no label for them, and that a person has not checked to the end."""
    return [
        turns
        for turns in turns_by_chat(dataset)
        if (turns[0].dialogue.preferences is None or isinstance(turns[0].dialogue, TurnLabelledDialogue))
        and any(turn.sources.origin != "person" for turn in turns)
    ]
