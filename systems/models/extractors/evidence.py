"""Finds what the customer said to set each labelled filter. An exemplar's reasoning steps quote it."""

from collections.abc import Sequence
from typing import NamedTuple

from ....datasets import Filter, FilterExample, Turn
from ....datasets.model import Speaker
from ....datasets.states import first_mention, is_labelled_by_turn, states
from ....datasets.text import has_words
from .offers import sentences


class Clue(NamedTuple):
    pair: Filter
    speaker: Speaker | None
    """Who said the value or, failing that, the key. None if nobody did."""
    words: str | None
    """The value or key that was found."""
    quote: str | None
    """The customer's sentence with those words, or else the whole turn that set the filter, if that turn is known."""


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
    in_order = sorted(set_at, key=set_at.__getitem__)
    if is_labelled_by_turn(example):
        return [clue(turns[: set_at[pair]], pair, turns[set_at[pair] - 1].text) for pair in in_order]
    return [clue(turns, pair, None) for pair in in_order]


def clue(turns: Sequence[Turn], pair: Filter, setting_text: str | None) -> Clue:
    """The latest mention of a filter, by the customer if possible. An earlier one may be about another topic.

    `setting_text` is the text of the turn that sets the filter, or None if the labels do not say which turn that is.
    """
    latest_first = turns[::-1]
    searched = sorted(latest_first, key=lambda turn: turn.speaker != "seeker")
    found = first_mention(searched, pair)
    if found is None:
        return Clue(pair, None, None, setting_text)
    turn, words = searched[found[0]], found[1]
    if turn.speaker != "seeker":
        return Clue(pair, turn.speaker, words, setting_text)
    quote = next((sentence for sentence in sentences(turn.text) if has_words(words, sentence)), turn.text)
    return Clue(pair, turn.speaker, words, quote)
