"""A turn as words."""

import re
from functools import lru_cache
from typing import NamedTuple

from ....datasets import Turn
from ....datasets.text import NUMBER_WORDS, UNSPACED

Pair = tuple[str, str]
"""(key, value)."""

SHORTEST_WORD = 4
"""In letters: of a word that may be inflected, or stand for a name or a key of several words."""

_DIGITS = {word: str(number) for number, word in enumerate(NUMBER_WORDS)}
_WORD = re.compile(rf"(?=\w)[{UNSPACED}]|\d+(?:[:.]\d+)+|[^\W{UNSPACED}]+|[?.,]")


class Text(NamedTuple):
    by_customer: bool
    whole: str
    words: tuple[str, ...]
    written: tuple[str, ...]
    """The words as they stand in the turn."""

    @classmethod
    def of(cls, turn: Turn) -> "Text":
        return cls(turn.speaker == "seeker", turn.text, words(turn.text), tuple(_WORD.findall(turn.text)))

    def quote(self, start: int, end: int) -> str:
        """The text from one word to just before another, with the signs between its words."""
        places = [match.span() for match in _WORD.finditer(self.whole)]
        return self.whole[places[start][0] : places[end - 1][1]]


@lru_cache(maxsize=2**14)
def words(text: str) -> tuple[str, ...]:
    """In lower case, with digits for small numbers."""
    return tuple(_DIGITS.get(word, word) for word in map(str.lower, _WORD.findall(text)))


@lru_cache(maxsize=2**14)
def joined(value: str) -> str:
    return "".join(word for word in words(value) if word[0].isalnum())
