"""Finds titles in text as people type it in a chat: often in lower case, and without a year or quotation marks."""

import re
from collections import Counter
from collections.abc import Mapping

from ..model import MASK, TrainingData
from .keys import bare_title, keys, words
from .mentions import MentionFinder
from .resolver import TitleResolver
from .scanner import TitleScanner

_CUE = re.compile(
    r"\b(?:like[sd]?|love[sd]?|enjoy(?:ed)?|watch(?:ed)?|seen?|saw|similar to|such as|called|try) $", re.I
)
_LOOK_BACK = 40


def ordinary_uses(data: TrainingData) -> dict[str, int]:
    """How often the training dialogues have the words of each title without meaning an item, by spelling."""
    scanner, counts = TitleScanner(map(bare_title, data.catalogue)), Counter[str]()
    for dialogue in data.train:
        for turn in dialogue.turns:
            text = turn.masked.replace(MASK, " 0 0 ").lower()

            def count(start: int, end: int, text: str = text) -> None:
                counts[keys(text[start:end])[1]] += 1

            list(scanner.scan(text, count))
    return dict(sorted(counts.items()))


class TypedTitles(MentionFinder):
    """Also takes a title in lower case, if its words more often mean the item than anything else."""

    def __init__(self, data: TrainingData, resolver: TitleResolver, ordinary: Mapping[str, int]) -> None:
        """`data` needs no text. `ordinary` is from `ordinary_uses`."""
        super().__init__(data, resolver)
        self._ordinary = ordinary
        self._mentioned = Counter(item for dialogue in data.train for turn in dialogue.turns for item in turn.items)

    def _is_mostly_the_item(self, phrase: str, item: str) -> bool:
        ordinary, mentioned = self._ordinary.get(keys(phrase)[1], 0), self._mentioned[item]
        return mentioned >= max(2 * ordinary, 1 if len(words(phrase)) < 3 else 0)
