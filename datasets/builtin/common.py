"""What the downloaded datasets share: turns without items, and splits by the hashes of the dialogues' ids."""

from collections.abc import Sequence

from ...core.errors import InputError
from ..examples import sample_dialogues
from ..model import Dialogue, Turn
from ..text import clean

POOL = 100
"""How many labelled dialogues an extractor may learn from."""


def turn(text: str, *, by_user: bool) -> Turn:
    return Turn("seeker" if by_user else "recommender", clean(text), clean(text))


def set_aside(dialogues: Sequence[Dialogue], count: int, dataset: str) -> tuple[list[Dialogue], list[Dialogue]]:
    """The `count` dialogues whose ids have the lowest SHA-256, and the others. Both keep their order."""
    if len(dialogues) <= count:
        raise InputError(
            f"{dataset} has {len(dialogues)} dialogues to split, too few to set {count} aside. Are its files complete?"
        )
    chosen = sample_dialogues(dialogues, count)
    taken = {dialogue.id for dialogue in chosen}
    return chosen, [dialogue for dialogue in dialogues if dialogue.id not in taken]
