"""Finds the labelled dialogues that make good fixed exemplars."""

from collections.abc import Sequence

from ....datasets import Filter, FilterExample, FilterSpace, Turn
from ....datasets.filters import YES_OR_NO
from ....datasets.states import as_said
from ....datasets.text import has_words

_ENOUGH_DISTRACTORS = 2
"""More do not make an exemplar better, which leaves the seed a choice among many."""


def teaches_guessing(turns: Sequence[Turn], filters: Sequence[Filter]) -> bool:
    """Whether the filters have a value that the customer does not say in these turns."""
    return not all(_customer_says(turns, pair.value) for pair in filters if pair.value not in YES_OR_NO)


def clearest_first(example: FilterExample, space: FilterSpace) -> tuple[bool, int]:
    """A key to sort exemplars by.

    Those that teach guessing come last. The first are those with distractors: values that the customer says and that
    do not count. They show a model what to leave out.
    """
    turns, filters = example.query.turns, example.answer.filters
    labelled_keys = {pair.key for pair in filters}
    others = {value for key in space.keys if key.name not in labelled_keys for value in key.values}
    others -= YES_OR_NO | {pair.value for pair in filters}
    distractors = sum(_customer_says(turns, value) for value in others)
    return teaches_guessing(turns, filters), -min(distractors, _ENOUGH_DISTRACTORS)


def _customer_says(turns: Sequence[Turn], value: str) -> bool:
    return any(has_words(as_said(value), turn.text) for turn in turns if turn.speaker == "seeker")
