"""Finds dialogues that are in two splits."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from ..core.errors import some
from .model import Dialogue, Split


def overlaps(splits: Mapping[Split, Sequence[Dialogue]]) -> list[str]:
    """A sentence for each pair of splits that share dialogues, by their words or by their ids."""

    def words(dialogue: Dialogue) -> tuple[str, ...]:
        return tuple(turn.text.casefold() for turn in dialogue.turns)

    notes = []
    for first, second in combinations(splits, 2):
        texts, ids = {*map(words, splits[first])}, {dialogue.id for dialogue in splits[first]}
        if copies := [dialogue.id for dialogue in splits[second] if words(dialogue) in texts]:
            notes.append(f"{some(copies, 'dialogue')} in {second} and, word for word, in {first} too.")
        if namesakes := [d.id for d in splits[second] if d.id in ids and words(d) not in texts]:
            notes.append(f"{some(namesakes, 'dialogue id')} in both {first} and {second}, with other words.")
    return notes
