"""E_rec, the entities that become the recommender's prompts, and a mark for where each comes from."""

from collections import Counter
from collections.abc import Sequence

from ....datasets import Example, Query

_AGES = 6
"""A mention this many turns ago, or more, counts as old."""
_VOTES = 3
"""An entity that this many demonstrations recommend, or more, counts as agreed on."""
_FROM_A_RESPONSE = 2 * _AGES
_FROM_A_CONTEXT = _FROM_A_RESPONSE + _VOTES
MARKS = _FROM_A_CONTEXT + 1


def marked_entities(query: Query, shown: Sequence[Example], *, contexts: bool) -> dict[int, int]:
    """Each entity's mark, below `MARKS`, in the order of the prompts.

    The dialogue's own come first, latest first, marked by how many turns ago they were said and by who speaks next.
    Those of the demonstrations' responses follow, marked by how many of the responses have them. With `contexts`,
    those of the demonstrations' contexts come last.
    """
    marks: dict[int, int] = {}
    first = _AGES if query.speaker == "seeker" else 0
    for age, turn in enumerate(reversed(query.turns)):
        for node in reversed(turn.entities):
            marks.setdefault(node, first + min(age, _AGES - 1))
    votes = Counter(node for example in shown for node in dict.fromkeys(example.answer.entities))
    for node, count in votes.most_common():
        marks.setdefault(node, _FROM_A_RESPONSE + min(count, _VOTES) - 1)
    if contexts:
        for example in shown:
            for node in example.query.entities:
                marks.setdefault(node, _FROM_A_CONTEXT)
    return marks
