"""Dialogues as token ids."""

from collections.abc import Callable, Sequence
from typing import Any

from ...datasets import Turn
from ...datasets.model import Speaker

Ids = tuple[int, ...]

_ROLES: dict[Speaker, str] = {"seeker": " User:", "recommender": " System:"}


class Tokens:
    """Tokenises each text once, however many contexts it is part of."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._seen: dict[str, Ids] = {}

    def text(self, text: str) -> Ids:
        """Text that spells a special token, such as `</s>`, stays text."""
        if text not in self._seen:
            ids = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
            self._seen[text] = tuple(ids)
        return self._seen[text]

    def turn(self, turn: Turn) -> Ids:
        return self.text(f"{_ROLES[turn.speaker]} {turn.text}".rstrip())

    def context(self, turns: Sequence[Turn], limit: int, then: Speaker | None = None) -> Ids:
        """The last `limit` tokens of the turns and, with `then`, of the cue for the next speaker."""
        return last_tokens(turns, self.turn, self.text(_ROLES[then]) if then else (), limit)


def last_tokens(turns: Sequence[Turn], encode: Callable[[Turn], Ids], cue: Ids, limit: int) -> Ids:
    """The last `limit` tokens of the turns followed by `cue`. Turns that lie before those are not encoded."""
    ids = cue
    for turn in reversed(turns):
        if len(ids) >= limit:
            break
        ids = encode(turn) + ids
    return ids[-limit:]
