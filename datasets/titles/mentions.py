"""Finds the catalogue's titles in running text, where many of them are ordinary words too."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..model import MASK, TrainingData
from ..text import UNSPACED
from .entries import MARKED, SMALL_WORDS, inner
from .keys import bare_title, keys, words
from .masks import CASED_UP_TO
from .resolver import TitleResolver

_LETTERS = rf"[^\W_{UNSPACED}]+"
_WORD = re.compile(rf"(?=\w)[{UNSPACED}]|{_LETTERS}(?:['\u2019](?!s\b){_LETTERS})*|['\u2019]s\b|&")
"""Scripts without spaces are taken a character at a time."""
_YEAR = re.compile(r"\s*\(\d{4}\)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])[^\w&]*$")
_GOES_ON = re.compile(r"(?:[ -]|: | of (?:the )?| and the )(?!I\b)[A-Z]| \d\b(?! [a-z]+s\b)")
"""After a title, a sign that it is only the start of a longer name."""
_FOLLOWS_A_NAME = re.compile(r"[a-z,] (?!I )[A-Z]\w* $")
_NO_TITLE = re.compile(r"^['\u2019]|, (?:the|an?)$", re.IGNORECASE)
"""A possessive's end, or an article that belongs to what follows."""
_EMPHASIS = "*_`["
_LOOK_BACK = 40
_MORE_OFTEN = 3


class Mention(NamedTuple):
    start: int
    end: int
    item: str


class MentionFinder:
    """A title counts if it is in quotes or emphasis, has its year, or has capitals that its place does not explain.

    Otherwise the training dialogues decide: it counts if they mention the item far more often than they have
    those words otherwise. A single word in lower case never counts.
    """

    def __init__(self, data: TrainingData, resolver: TitleResolver) -> None:
        self._data, self._resolver = data, resolver
        self._titles: set[str] = set()
        self._starts: set[str] = set()
        for item in data.catalogue:
            title = bare_title(item)
            parts = [own for word in _WORD.findall(title) for own in words(word)]
            self._titles.add(keys(title)[2])
            for form in (parts, parts[1:] if parts[:1] == ["the"] else ["the", *parts]):
                self._starts.update("".join(form[:length]) for length in range(1, len(form) + 1))

    def masked(self, text: str) -> tuple[str, list[str]]:
        """The text with `MASK` for each title, and the items in order."""
        found = self.mentions(text)
        for mention in reversed(found):
            text = text[: mention.start] + MASK + text[mention.end :]
        return text, [mention.item for mention in found]

    def mentions(self, text: str) -> list[Mention]:
        """In order. A mention takes in the title's year and its Markdown, but not its quotation marks."""
        text = text.replace(MASK, "." * len(MASK))
        found = []
        for marked in MARKED.finditer(text):
            year = _YEAR.match(text, marked.end())
            title = inner(marked)
            if item := self._resolver.find(title + (year[0] if year else "")):
                found.append(_of_marked(marked, year, item))
            if item or title[:1].isupper():  # part of a title that the catalogue lacks is no other title
                text = text[: marked.start()] + "," * len(marked[0]) + text[marked.end() :]
        return sorted([*found, *self._unmarked(text)])

    def _unmarked(self, text: str) -> Iterator[Mention]:
        spans = [found.span() for found in _WORD.finditer(text)]
        parts = ["".join(words(text[start:end])) for start, end in spans]
        place = 0
        while place < len(spans):
            ends, joined = [], ""
            for last in range(place, len(spans)):
                joined += parts[last]
                ends.append(spans[last][1])  # one word more than a title's start, which may be its numeral
                if joined not in self._starts:
                    break
            candidates = (self._mention(text, spans[place][0], end) for end in reversed(ends))
            mention = next(filter(None, candidates), None)
            place += 1
            if mention:
                yield mention
                while place < len(spans) and spans[place][0] < mention.end:
                    place += 1

    def _mention(self, text: str, start: int, end: int) -> Mention | None:
        phrase = text[start:end]
        if _NO_TITLE.search(phrase) or keys(phrase)[2] not in self._titles:
            return None
        if year := _YEAR.match(text, end):
            item = self._resolver.find(phrase + year[0])
            return Mention(start, year.end(), item) if item and not self._is_end_of_name(text, start) else None
        item = self._resolver.find(phrase)
        if not item or _GOES_ON.match(text, end) or self._is_end_of_name(text, start):
            return None
        opens_sentence = bool(_SENTENCE_START.search(text[max(start - _LOOK_BACK, 0) : start]))
        if _has_capitals(phrase, opens_sentence) or self._is_usually_the_item(phrase, item):
            return Mention(start, end, item)
        return None

    def _is_end_of_name(self, text: str, start: int) -> bool:
        return bool(_FOLLOWS_A_NAME.search(text[max(start - _LOOK_BACK, 0) : start]))

    def _is_usually_the_item(self, phrase: str, item: str) -> bool:
        parts = words(phrase)
        if not phrase.isascii() and phrase.lower() == phrase.upper():  # a script without capitals
            return len(phrase) > 1
        if len(phrase) <= CASED_UP_TO or (len(parts) == 1 and not phrase[0].isupper()):
            return False
        mentioned, said = self._training
        return mentioned[item] >= _MORE_OFTEN * said.count(f" {' '.join(parts)} ")

    @cached_property
    def _training(self) -> tuple[Counter[str], str]:
        """How often each item is mentioned, and all that is said besides, as words between spaces."""
        turns = [turn for dialogue in self._data.train for turn in dialogue.turns]
        said = " ".join(words(" ".join(turn.masked.replace(MASK, " 0 ") for turn in turns)))
        return Counter(item for turn in turns for item in turn.items), f" {said} "


def _of_marked(marked: re.Match[str], year: re.Match[str] | None, item: str) -> Mention:
    if year:
        return Mention(marked.start(), year.end(), item)
    if marked[0][0] in _EMPHASIS:
        return Mention(*marked.span(), item)
    closing = len(marked[0]) - 1 - len(inner(marked).rstrip(",."))
    return Mention(marked.start() + 1, marked.end() - closing, item)


def _has_capitals(phrase: str, opens_sentence: bool) -> bool:
    """Whether it is written as a title is, with a capital that neither `I` nor the start of a sentence explains."""
    parts: Sequence[str] = phrase.split()
    if len(phrase) == 1 or parts[0].islower() or any(part.islower() and part not in SMALL_WORDS for part in parts):
        return False
    return any(part[0].isupper() and not re.match(r"I\b", part) for part in parts[opens_sentence:])
