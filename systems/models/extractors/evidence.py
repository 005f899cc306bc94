"""Finds what the customer said to set each labelled filter. An exemplar's reasoning steps quote it."""

from collections.abc import Sequence
from typing import NamedTuple

from ....datasets import Filter, FilterExample, Turn
from ....datasets.model import Speaker
from ....datasets.states import first_mention, states
from ....datasets.text import has_words
from .offers import sentences


class Clue(NamedTuple):
    pair: Filter
    speaker: Speaker | None
    """Who said the value or, failing that, the key. None if nobody did."""
    words: str | None
    """The value or key that was found."""
    quote: str
    """The customer's sentence with those words. If they said none, the whole turn with which they set the filter."""


def evidence_for_dialogue(example: FilterExample) -> list[Clue]:
    """A clue for each of the final filters, in the order in which they were set."""
    turns = example.query.turns
    ends = [place + 1 for place, turn in enumerate(turns) if turn.speaker == "seeker"]
    set_at = dict.fromkeys(example.answer.filters, max(ends, default=0))
    before: set[tuple[str, str]] = set()
    for end, state in zip(ends, states(example), strict=True):
        after = {(pair.key, pair.value) for pair in state}
        set_at |= {pair: end for pair in set_at if (pair.key, pair.value) in after - before}
        before = after
    return [clue(turns[: set_at[pair]], pair) for pair in sorted(set_at, key=set_at.__getitem__)]


def clue(turns: Sequence[Turn], pair: Filter) -> Clue:
    """For a filter that the last of the turns sets.

    The search goes back from there, through the customer's turns first. An earlier mention may be about another topic.
    """
    latest_first = turns[::-1]
    searched = sorted(latest_first, key=lambda turn: turn.speaker != "seeker")
    found = first_mention(searched, pair)
    if found is None:
        return Clue(pair, None, None, turns[-1].text)
    turn, words = searched[found[0]], found[1]
    if turn.speaker != "seeker":
        return Clue(pair, turn.speaker, words, turns[-1].text)
    quote = next((sentence for sentence in sentences(turn.text) if has_words(words, sentence)), turn.text)
    return Clue(pair, turn.speaker, words, quote)
