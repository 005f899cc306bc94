"""The filters after each of the customer's turns, for exemplars that show one turn."""

import re
from collections.abc import Iterable, Sequence

from ....datasets import Filter, FilterExample, FilterSpace, Turn
from ....datasets.files.fields import unpadded
from ....datasets.filters import YES_OR_NO
from ....datasets.states import as_said, has_turn_labels, states
from ....datasets.text import has_words
from ....datasets.titles.scanner import TitleScanner, title_key
from .offers import found_in

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def exchanges(turns: Sequence[Turn]) -> list[Sequence[Turn]]:
    """Each of the customer's turns, after the turn that it answers."""
    return [turns[max(place - 1, 0) : place + 1] for place, turn in enumerate(turns) if turn.speaker == "seeker"]


class TurnLabels:
    """A final label does not say what each turn did, so it is spread over the turns only where that has one reading.

    The customer must say each of its values in just one turn, and must say no other value. A value that is said twice,
    or that is not in the label, may be a change of mind.
    """

    def __init__(self, space: FilterSpace, labelled: Iterable[Filter]) -> None:
        """`labelled` has the filters of all training dialogues."""
        self._space = space
        self._number_keys = {key.name for key in space.keys if key.type == "number"}
        listed = [Filter(key.name, value) for key in space.keys for value in key.values]
        self._known_words = TitleScanner({words for pair in (*listed, *labelled) for words in self._words_of(pair)})

    def states(self, example: FilterExample) -> Sequence[Sequence[Filter]] | None:
        """The filters after each of the customer's turns, or None if the labels leave them in doubt."""
        turns, filters = exchanges(example.query.turns), example.answer.filters
        if has_turn_labels(example) or len(turns) == 1:
            return states(example)
        places = {pair: self._places(pair, turns) for pair in filters}
        if any(len(found) != 1 for found in places.values()):
            return None
        if any(self._has_other_value(exchange[-1].text, filters) for exchange in turns):
            return None
        return [[pair for pair in filters if places[pair][0] <= place] for place in range(len(turns))]

    def _words_of(self, pair: Filter) -> list[str]:
        """The words that show a filter in a text: its numbers, the key of a yes or no, or else its value."""
        if pair.key in self._number_keys:
            return _NUMBER.findall(unpadded(pair.value))
        if pair.value in YES_OR_NO:
            return [pair.key.replace("_", " ")]
        return [as_said(way) for way in (pair.value, *pair.spellings)]

    def _places(self, pair: Filter, turns: Sequence[Sequence[Turn]]) -> list[int]:
        """The exchanges in which the customer says the value or, failing that, accepts it where an offer counts.

        An offer may be accepted several turns later, so only one that is first made in the last exchange has a place.
        """

        def says(turn: Turn) -> bool:
            if pair.key in self._number_keys:  # a unit may follow with no space, as in `16GB`
                return any(number in self._words_of(pair) for number in _NUMBER.findall(turn.text))
            return any(has_words(words, turn.text) for words in self._words_of(pair))

        said = [place for place, exchange in enumerate(turns) if says(exchange[-1])]
        if said or pair.key not in self._space.accepting_offers:
            return said
        offered = [place for place, exchange in enumerate(turns) if says(exchange[0])]
        return offered if offered == [len(turns) - 1] else []

    def _has_other_value(self, text: str, filters: Sequence[Filter]) -> bool:
        """Whether the text has a known value, or a number where a key takes one, that the filters do not have."""
        own = [words for pair in filters for words in self._words_of(pair)]
        own_numbers = _NUMBER.findall(" ".join(own))
        if self._number_keys and any(number not in own_numbers for number in _NUMBER.findall(text)):
            return True
        own_keys = {title_key(words) for words in (*own, *own_numbers)}
        return any(title_key(words) not in own_keys for words in found_in(self._known_words, text))
