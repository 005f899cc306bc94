"""Finds the labelled dialogues that make good fixed exemplars."""

from collections.abc import Sequence

from ....datasets import Filter, FilterExample, FilterSpace, Turn
from ....datasets.filters import YES_OR_NO
from ....datasets.model import Speaker
from ....datasets.states import as_said
from ....datasets.text import has_words
from .offers import Offers

_ENOUGH_DISTRACTORS = 2
"""More do not make an exemplar better, which leaves the seed a choice among many."""
_EXEMPLARS_PER_OFFER = 2


def teaches_guessing(turns: Sequence[Turn], filters: Sequence[Filter], space: FilterSpace) -> bool:
    """Whether the filters have a value that the customer neither says nor may take from an offer in these turns."""
    offered = accepted_offers(turns, filters, space)
    return any(pair not in offered for pair in _unsaid(turns, filters))


def accepted_offers(turns: Sequence[Turn], filters: Sequence[Filter], space: FilterSpace) -> list[Filter]:
    """The filters that only the assistant says, of keys for which an accepted offer counts."""
    allowed = [pair for pair in _unsaid(turns, filters) if pair.key in space.accepting_offers]
    return [pair for pair in allowed if _says("recommender", turns, pair)]


def clearest_first(example: FilterExample, space: FilterSpace, offers: Offers) -> tuple[bool, bool, bool, int]:
    """A key to sort exemplars by.

    Those that teach guessing come last. Before them come those that leave out an offered name, and before those the
    ones with an accepted offer. The first are those with distractors: values that the customer says and that do not
    count. They show a model what to leave out.
    """
    turns, filters = example.query.turns, example.answer.filters
    labelled_keys = {pair.key for pair in filters}
    others = {value for key in space.keys if key.name not in labelled_keys for value in key.values}
    others -= YES_OR_NO | {pair.value for pair in filters}
    distractors = sum(_says("seeker", turns, Filter("", value)) for value in others)
    has_offer = bool(accepted_offers(turns, filters, space))
    is_guess = teaches_guessing(turns, filters, space)
    return is_guess, offers.leaves_out_a_name(example), has_offer, -min(distractors, _ENOUGH_DISTRACTORS)


def shows_an_offer(turns: Sequence[Turn], filters: Sequence[Filter], space: FilterSpace) -> bool:
    """Whether it is a clear example of an offer that the customer accepts."""
    return bool(accepted_offers(turns, filters, space)) and not teaches_guessing(turns, filters, space)


def with_offers_shown(pool: Sequence[FilterExample], space: FilterSpace) -> list[FilterExample]:
    """The pool, with an example of an accepted offer moved to every other place, from the first."""
    offers = [example for example in pool if shows_an_offer(example.query.turns, example.answer.filters, space)]
    taken = {example.query.id for example in offers}
    others = [example for example in pool if example.query.id not in taken]
    for number, example in enumerate(offers):
        others.insert(number * _EXEMPLARS_PER_OFFER, example)
    return others


def _unsaid(turns: Sequence[Turn], filters: Sequence[Filter]) -> list[Filter]:
    return [pair for pair in filters if pair.value not in YES_OR_NO and not _says("seeker", turns, pair)]


def _says(speaker: Speaker, turns: Sequence[Turn], pair: Filter) -> bool:
    texts = [turn.text for turn in turns if turn.speaker == speaker]
    return any(has_words(as_said(way), text) for way in (pair.value, *pair.spellings) for text in texts)
