"""Shortens the assistant's turns to its questions and its offers."""

import re
from collections.abc import Iterable, Sequence

from ....datasets import Filter, FilterExample, FilterSpace, Turn
from ....datasets.titles.scanner import Mention, TitleScanner
from ....datasets.values import read_value

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])")
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")


class Offers:
    """An offer is a statement of the assistant's with a known value of a key for which an accepted offer counts."""

    def __init__(self, space: FilterSpace, known: Iterable[Filter]) -> None:
        """`known` has the catalogue's attributes and the labels' values."""
        keys = {key.name: key for key in space.keys if key.accepted_offers}
        listed = [Filter(key.name, value) for key in keys.values() for value in key.values]
        values = {(keys[key], read_value(value, keys[key]).text) for key, value, _ in (*known, *listed) if key in keys}
        self._name_keys = {key.name for key in keys.values() if key.type == "name"}
        self._names = TitleScanner(value for key, value in values if key.type == "name")
        self._others = TitleScanner(value for key, value in values if key.type != "name")

    def shortened(self, turns: Sequence[Turn]) -> list[Turn]:
        """The customer's turns whole, and of the assistant's the offers and the questions."""
        texts = (turn.text if turn.speaker == "seeker" else self._short(turn.text) for turn in turns)
        return [
            turn._replace(text=text)
            for turn, text in zip(turns, texts, strict=True)
            if text or turn.speaker == "seeker"
        ]

    def leaves_out_a_name(self, example: FilterExample) -> bool:
        """Whether the assistant offers a name and the label has none.

        The customer may have refused it, or the labeller missed it. In that case the example contradicts the prompt.
        """
        if any(pair.key in self._name_keys for pair in example.answer.filters):
            return False
        return any(found_in(self._names, turn.text) for turn in example.query.turns if turn.speaker == "recommender")

    def _short(self, text: str) -> str:
        """Of an offer of names, only those are kept, since a small model takes their descriptions for wishes."""
        kept = []
        for sentence in _SENTENCE_END.split(text):
            if sentence.endswith(_QUESTION_MARKS) or found_in(self._others, sentence):
                kept.append(sentence)
            elif names := found_in(self._names, sentence):
                kept.append(f"I can offer {' or '.join(names)}.")
        return " ".join(dict.fromkeys(kept))


def found_in(scanner: TitleScanner, text: str) -> list[str]:
    """The scanner's values that the text has, each once and as it is written there."""
    mentions = scanner.scan(text, lambda start, end: Mention(start, end, text[start:end]))
    return list(dict.fromkeys(mention.item for mention in mentions))
