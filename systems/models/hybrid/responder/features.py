"""Contexts and replies as bags of terms."""

import re
from functools import lru_cache
from itertools import pairwise
from statistics import fmean

from .....datasets import MASK, Query
from .....datasets.text import spaced

_WORD = re.compile(rf"{MASK}|\w+(?:'\w+)*|[^\w\s]")
_REMEMBERED_TEXTS = 2**18
_RECENT_TURNS, _CLOSING_WORDS = 4, 4
_MOST_TURNS, _MOST_ITEMS, _MOST_WORDS = 24, 6, 30
"""Higher counts share a term with these."""
_LENGTH_STEP = 3
"""The lengths of the context's turns are told apart in steps of this many words."""


@lru_cache(_REMEMBERED_TEXTS)
def words(text: str) -> tuple[str, ...]:
    """The words and punctuation marks, in lower case. The mask is one word."""
    return tuple(_WORD.findall(spaced(text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))


@lru_cache(_REMEMBERED_TEXTS)
def _words_and_pairs(text: str) -> tuple[str, ...]:
    return (*words(text), *map(" ".join, pairwise(("^", *words(text), "$"))))


def recent_texts(query: Query) -> list[str]:
    """The last four turns, latest first. Those before the dialogue's start are empty."""
    texts = [turn.masked for turn in reversed(query.turns[-_RECENT_TURNS:])]
    return texts + [""] * (_RECENT_TURNS - len(texts))


def context_bags(query: Query) -> list[list[str]]:
    """The terms of the last turn, the one before, the two before that, all the recommender's, and the state."""
    last, second, third, fourth = recent_texts(query)
    own_turns = [turn for turn in query.turns if turn.speaker == "recommender"]
    return [
        list(_words_and_pairs(last)),
        list(_words_and_pairs(second)),
        [*words(third), *(f"fourth: {word}" for word in words(fourth))],
        [term for turn in own_turns for term in _words_and_pairs(turn.masked)],
        _state(query),
    ]


def _state(query: Query) -> list[str]:
    """How the last turn ends, how far the dialogue has got, and who has mentioned how many items."""
    last = words(recent_texts(query)[0])
    own_turns = [turn for turn in reversed(query.turns) if turn.speaker == "recommender"]
    own_length = round(fmean(len(words(turn.masked)) for turn in own_turns)) if own_turns else 0
    since_suggestion = next((age for age, turn in enumerate(own_turns[:_RECENT_TURNS]) if turn.items), None)
    recent_turns = reversed(query.turns[-_RECENT_TURNS:])
    return [
        *(f"closing: {word}" for word in last[-_CLOSING_WORDS:]),
        f"turns: {min(len(query.turns), _MOST_TURNS)}",
        f"length: {min(len(last), _MOST_WORDS) // _LENGTH_STEP}",
        f"own length: {min(own_length, _MOST_WORDS) // _LENGTH_STEP}",
        f"items: {min(len(query.items), _MOST_ITEMS)}",
        f"own items: {min(sum(len(turn.items) for turn in own_turns), _MOST_ITEMS)}",
        f"since a suggestion: {since_suggestion}",
        *(f"items {age} back: {min(len(turn.items), _MOST_ITEMS)}" for age, turn in enumerate(recent_turns)),
    ]


def reply_bag(text: str) -> list[str]:
    return [*_words_and_pairs(text), f"length: {min(len(words(text)), _MOST_WORDS)}"]
