"""Digests of the dialogues that a saved system learned from, by which scoring it on one of them is refused."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core.digest import digest
from ...core.errors import InputError, some
from ...datasets import Dialogue, TrainingData
from ...datasets.model import replayed
from .manifest import SavedFolder

_FILE = "data/seen.json"
_OPENING_TURNS = 2


def dialogue_digests(dialogue: Dialogue) -> tuple[str, str]:
    """One for its words under any id, and one for its id and opening, which it keeps when a log goes on."""
    turns = ["".join(re.findall(r"\w+", turn.text.casefold())) for turn in replayed(dialogue).turns]
    return digest("".join(turns)), digest(dialogue.id, turns[:_OPENING_TURNS])


def write_seen(folder: Path, fitted_on: Sequence[TrainingData]) -> None:
    train = _digests(dialogue for data in fitted_on for dialogue in data.train)
    valid = _digests(dialogue for data in fitted_on for dialogue in data.valid)
    (folder / _FILE).write_bytes(json.dumps({"train": sorted(train), "valid": sorted(valid)}).encode())


def seen_beyond(folder: SavedFolder, data: TrainingData) -> frozenset[str]:
    """The digests of what the saved system has seen, and a system that is fitted on `data` would not see so."""
    seen = folder.file(_FILE).json(dict[str, frozenset[str]])
    train = _digests(data.train)
    return (seen["train"] - train) | (seen["valid"] - train - _digests(data.valid))


def require_unseen(seen: frozenset[str], dialogues: Sequence[Dialogue], split: str) -> None:
    """Raise `InputError` if any of the dialogues to be scored is among `seen`."""
    if seen and (known := [each.id for each in dialogues if not seen.isdisjoint(dialogue_digests(each))]):
        raise InputError(
            f"{some(known, 'dialogue')} in the {split} split, and among those that the saved system learned from. "
            "Its scores would be too high. Score it on other dialogues, or save it again from this dataset."
        )


def _digests(dialogues: Iterable[Dialogue]) -> set[str]:
    return {each for dialogue in dialogues for each in dialogue_digests(dialogue)}
