"""Finds titles in text as people type it in a chat: often in lower case, and without a year or quotation marks.

Many titles are ordinary words too. The training dialogues tell which: `Frozen` is nearly always the film, `heat` at
times, and `it` hardly ever. The more ordinary the words, the more clearly the sentence must use them as a title.
"""

import re
from collections import Counter
from collections.abc import Mapping

from ..model import MASK, TrainingData
from .keys import bare_title, keys, words
from .mentions import MentionFinder, has_capitals
from .resolver import TitleResolver
from .scanner import Mention, TitleScanner, title_key

_CUE = re.compile(
    r"\b(?:lik(?:e[sd]?|ing)|lov(?:e[sd]?|ing)|enjoy(?:s|ed)?|hated?|(?:re)?watch(?:ed)?|seen?|saw|read|bought|try"
    r"|tried|(?:similar|compared) to|such as|called|fan of|(?:what|how) about|favou?rite(?: \w+)? (?:is|was)) $",
    re.IGNORECASE,
)
"""What comes before the name of something that one knows or wants."""
_LIST_GOES_ON = re.compile(r"\W*,? ?(?:and |or |& )?", re.IGNORECASE)
_CLAUSE_END = re.compile(r"\s*(?:$|[^\w\s'\u2019-])| (?:and|or|but|too|so|a lot|last|recently|yesterday|for)\b", re.I)
_GRAMMAR = re.compile(r"\b(?:an?|the|my|your|his|her|our|their|some|any|to) $", re.IGNORECASE)
"""What comes before an ordinary noun or verb."""
_PLACE = re.compile(r"\b(?:of|in|at|on|from|around) $", re.IGNORECASE)
"""What makes `the house` a place."""
_SENTENCE_START = re.compile(r"(?:^|[.!?:])[^\w&]*$")
_PART_OF_A_NAME = re.compile(r"[a-z,] (?!I )[A-Z]\w* $"), re.compile(r"[ -](?!I\b)[A-Z]")
"""A word with a capital just before, or just after."""
_YEAR = re.compile(r" ?\(\d{4}\)| (?:from )?(?:19|20)\d\d\b")
_PRONOUNS = frozenset({"it", "her", "him", "them", "they", "us", "me", "you", "this", "that", "these", "those"})
_LOOK_BACK = 40

# The mentions of the item that each ordinary use of its words must be matched by, chosen on validation dialogues.
_WITHOUT_A_SIGN, _WITH_CAPITALS, _AFTER_A_CUE = 3.0, 0.5, 0.07
_TELLING_WORDS = 3
"""A title of this many words counts even if training never mentions it."""


def ordinary_uses(data: TrainingData) -> dict[str, int]:
    """For each spelling of a title, how often training has those words without capitals, where the item is no topic."""
    titles = {item.id: bare_title(item) for item in data.catalogue}
    scanner, counts = TitleScanner(titles.values()), Counter[str]()
    for dialogue in data.train:
        topics = {title_key(titles[item]) for turn in dialogue.turns for item in turn.items}
        text = ". ".join(turn.masked for turn in dialogue.turns).replace(MASK, " 0 0 ")
        for start, end in _all_spans(scanner, text):
            if title_key(text[start:end]) not in topics and not _has_capitals(text, start, end):
                counts[_spelling(text[start:end])] += 1
    return dict(sorted(counts.items()))


class TypedTitles(MentionFinder):
    """A title counts if it is in quotes or emphasis, has its year, or is likelier the item than ordinary words."""

    def __init__(self, data: TrainingData, resolver: TitleResolver, ordinary: Mapping[str, int]) -> None:
        """`data` needs no text. `ordinary` is from `ordinary_uses`."""
        super().__init__(data, resolver)
        self._ordinary = ordinary
        self._mentioned = Counter(item for dialogue in data.train for turn in dialogue.turns for item in turn.items)

    def unmarked(self, text: str) -> list[Mention]:
        found: list[Mention] = []

        def accept(start: int, end: int) -> Mention | None:
            is_listed = bool(found and _LIST_GOES_ON.fullmatch(text, found[-1].end, start))
            return self._typed(text, start, end, is_listed)

        for mention in self._scanner.scan(text, accept):
            found.append(mention)
        return found

    def _typed(self, text: str, start: int, end: int, is_listed: bool) -> Mention | None:
        phrase, year = text[start:end], _YEAR.match(text, end)
        items = self._resolver.candidates(phrase)
        dated = year and self._resolver.find(f"{phrase} ({year[0].strip(' ()')[-4:]})")
        if year and year[0].endswith(")"):
            return Mention(start, year.end(), dated) if dated else None
        if not items or not self._is_the_item(text, start, end, sum(self._mentioned[id] for id in items), is_listed):
            return None
        return Mention(start, year.end(), dated) if year and dated else Mention(start, end, items[0])

    def _is_the_item(self, text: str, start: int, end: int, mentioned: int, is_listed: bool) -> bool:
        phrase, before = text[start:end], text[max(start - _LOOK_BACK, 0) : start]
        ordinary, parts = self._ordinary.get(_spelling(phrase), 0), words(phrase)
        if not phrase.isascii() and phrase.lower() == phrase.upper():  # a script without capitals
            return len(phrase) > 1 and mentioned >= ordinary
        has_cue = is_listed or bool(_CUE.search(before))
        is_cued = has_cue and bool(_CLAUSE_END.match(text, end))
        in_a_name = _PART_OF_A_NAME[0].search(before) or _PART_OF_A_NAME[1].match(text, end)
        if _has_capitals(text, start, end) and not in_a_name:
            return mentioned >= _WITH_CAPITALS * ordinary or (is_cued and mentioned > 0)
        is_one_word = len(parts) - (parts[:1] == ["the"]) < 2
        is_grammar = _GRAMMAR.search(before) or (is_one_word and len(parts) > 1 and _PLACE.search(before))
        if phrase.lower() in _PRONOUNS or (ordinary and is_grammar and not has_cue):
            return False
        is_known = mentioned > 0 or len(parts) >= _TELLING_WORDS
        if is_cued:
            return (is_known or not ordinary) and mentioned >= _AFTER_A_CUE * ordinary
        return is_known and mentioned >= _WITHOUT_A_SIGN * (ordinary + is_one_word)


def _all_spans(scanner: TitleScanner, text: str) -> list[tuple[int, int]]:
    """Wherever the text has a title's words, also inside those of another."""
    spans: list[tuple[int, int]] = []
    list(scanner.scan(text, lambda start, end: spans.append((start, end))))
    return spans


def _has_capitals(text: str, start: int, end: int) -> bool:
    """Whether the words are written as a title is. That says nothing where all the words around have capitals too."""
    before = text[max(start - _LOOK_BACK, 0) : start]
    around = before + text[end : end + _LOOK_BACK]
    return not (around.isupper() and text[start:end].isupper()) and has_capitals(
        text[start:end], bool(_SENTENCE_START.search(before))
    )


def _spelling(phrase: str) -> str:
    return keys(phrase)[1]
