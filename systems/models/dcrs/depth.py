"""How deep a search for demonstrations must go. It imports no torch, since data is checked with it."""

from collections import Counter
from collections.abc import Sequence

from ....datasets import Example, InputError


def depth(turns: Sequence[Example], k: int) -> int:
    """How many turns to find, so that K remain once a whole dialogue is dropped."""
    longest = max(Counter(example.query.dialogue for example in turns).values(), default=0)
    if len(turns) - longest < k:
        raise InputError(f"the training turns are too few for {k} demonstrations from other dialogues.")
    return k + longest
