"""A customer's filters after each of their turns, for systems that learn from single turns."""

import re
from collections.abc import Sequence

from .examples import FilterExample
from .files.fields import unpadded
from .filters import Filter
from .model import Turn
from .text import has_words


def first_mention(turns: Sequence[Turn], pair: Filter) -> tuple[int, str] | None:
    """The first turn that has the value or, failing that, the key; and the words found."""
    # Nearly every dialogue has a "yes" that is about something else.
    sought = (pair.key,) if pair.value in ("yes", "no") else (as_said(pair.value), pair.key)
    for words in sought:
        for place, turn in enumerate(turns):
            if has_words(words, turn.text):
                return place, words
    return None


def as_said(value: str) -> str:
    """A value as a customer says it, without the sign of an exclusion or a bound. An interval gives its upper end."""
    bare = value.lstrip("!<>=")
    return unpadded(re.split(r"-|\.\.| <=?", bare)[-1]) if re.fullmatch(r"[\d.<= -]*\d", bare) else bare


def has_turn_labels(example: FilterExample) -> bool:
    """Whether more than one of its turns has a label."""
    return sum(label is not None for label in example.answer.states or ()) > 1


def states(example: FilterExample) -> Sequence[Sequence[Filter]]:
    """The filters after each of the customer's turns.

    A turn without a label keeps the state before it. With only one label, each filter counts from its first mention.
    """
    if has_turn_labels(example):
        filled: list[Sequence[Filter]] = [()]
        for label in example.answer.states or ():
            filled.append(filled[-1] if label is None else label)
        return filled[1:]
    turns = example.query.turns
    spoken = [place for place, turn in enumerate(turns) if turn.speaker == "seeker"]
    since = {pair: (first_mention(turns, pair) or (len(turns),))[0] for pair in example.answer.filters}
    return [[pair for pair, start in since.items() if min(start, spoken[-1]) <= place] for place in spoken]
