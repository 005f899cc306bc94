"""A vocabulary of whole words, for the models that are trained from nothing."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from ....datasets import MASK, Query, TrainingData, Turn
from ....datasets.model import Speaker
from ...neural.tokens import Ids, last_tokens

UNKNOWN, END, ITEM = range(3)
_ROLES: dict[Speaker, int] = {"seeker": 3, "recommender": 4}
_SPECIAL = ("", "", f" {MASK}", "", "")
_PIECE = re.compile(rf" ?(?:{MASK}|\w+(?:'\w+)?|\S)")


def _pieces(text: str) -> list[str]:
    """A text's words and signs. Each keeps the space before it, so that joining them gives the text back."""
    return _PIECE.findall(" " + text.replace(MASK, f" {MASK}"))


class Lexicon:
    def __init__(self, data: TrainingData, read: Callable[[Turn], str], least: int) -> None:
        """The pieces that the training turns, as `read` gives them, have `least` times or more."""
        counts = Counter(piece for dialogue in data.train for turn in dialogue.turns for piece in _pieces(read(turn)))
        self._pieces = [*_SPECIAL, *sorted(p for p in counts if counts[p] >= least and p not in _SPECIAL)]
        self._places = {piece: place for place, piece in enumerate(self._pieces) if piece}
        self._read = read
        self.ids = cache(self._ids)

    def __len__(self) -> int:
        return len(self._pieces)

    def _ids(self, text: str) -> Ids:
        return tuple(self._places.get(piece, UNKNOWN) for piece in _pieces(text))

    def turn(self, turn: Turn) -> Ids:
        return (_ROLES[turn.speaker], *self.ids(self._read(turn)))

    def context(self, query: Query, limit: int) -> Ids:
        """The last `limit` tokens of the turns and of the cue for the next speaker."""
        return last_tokens(query.turns, self.turn, (_ROLES[query.speaker or "recommender"],), limit)

    def first(self, name: str) -> int:
        """The token that a name begins with, as it is written or in lower case."""
        return next((ids[0] for ids in (self.ids(name), self.ids(name.lower())) if ids and ids[0] != UNKNOWN), UNKNOWN)

    def text(self, ids: Sequence[int]) -> str:
        return "".join(self._pieces[place] for place in ids).strip()
