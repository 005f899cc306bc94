"""Contexts and replies as bags of terms."""

import re
from functools import lru_cache
from itertools import pairwise

from .....datasets import MASK, Query

_WORD = re.compile(rf"{MASK}|\w+(?:'\w+)*|[^\w\s]")
_REMEMBERED_TEXTS = 2**18
_CLOSING_WORDS = 4
_MOST_TURNS, _MOST_ITEMS, _MOST_WORDS = 12, 8, 30
"""Higher counts share a term with these."""


@lru_cache(_REMEMBERED_TEXTS)
def words(text: str) -> tuple[str, ...]:
    """The words and punctuation marks, in lower case. The mask is one word."""
    return tuple(_WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))


def _words_and_pairs(text: str) -> list[str]:
    return [*words(text), *map(" ".join, pairwise(("^", *words(text), "$")))]


def context_terms(query: Query) -> list[str]:
    """The words of the last three turns, the word pairs of the last two, and how far the dialogue has got."""
    last, second, third = ([turn.masked for turn in query.turns[:-4:-1]] + [""] * 3)[:3]
    return [
        *(f"1: {term}" for term in _words_and_pairs(last)),
        *(f"2: {term}" for term in _words_and_pairs(second)),
        *(f"3: {word}" for word in words(third)),
        *(f"closing: {word}" for word in words(last)[-_CLOSING_WORDS:]),
        f"turns: {min(len(query.turns), _MOST_TURNS)}",
        f"items: {min(len(query.items), _MOST_ITEMS)}",
    ]


def reply_terms(text: str) -> list[str]:
    return [*_words_and_pairs(text), f"length: {min(len(words(text)), _MOST_WORDS)}"]
