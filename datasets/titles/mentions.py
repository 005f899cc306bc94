"""Finds all that may be a title in running text, for the `paper` protocol and for a simulated customer's words.

Published scores under `paper` rest on these rules, so they must not change. `standard` uses `firm.py`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, partial

from ..model import MASK, TrainingData
from .keys import bare_title, words
from .markup import MARKED, inner
from .masks import CASED_UP_TO
from .resolver import TitleResolver
from .scanner import Mention, TitleScanner
from .vocabulary import SMALL_WORDS

_YEAR = re.compile(r"\s*\(\d{4}\)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])[^\w&]*$")
_GOES_ON = re.compile(r"(?:[ -]|: | of (?:the )?| and the )(?!I\b)[A-Z]| \d\b(?! [a-z]+s\b)")
"""After a title, a sign that it is only the start of a longer name."""
_FOLLOWS_A_NAME = re.compile(r"[a-z,] (?!I )[A-Z]\w* $")
_EMPHASIS = "*_`["
_LOOK_BACK = 40
_MORE_OFTEN = 3


class MentionFinder:
    """A title counts if it is in quotes or emphasis, has its year, or has capitals that its place does not explain.

    Otherwise the training dialogues decide: it counts if they mention the item far more often than they have
    those words otherwise. A single word in lower case never counts.
    """

    def __init__(self, data: TrainingData, resolver: TitleResolver) -> None:
        self._data, self._resolver = data, resolver
        self._scanner = TitleScanner(map(bare_title, data.catalogue))
        self._is_usually_the_item = cache(self._is_mostly_the_item)

    def masked(self, text: str) -> tuple[str, list[str]]:
        """The text with `MASK` for each title, and the items in order."""
        mentions = self.mentions(text)
        for mention in reversed(mentions):
            text = text[: mention.start] + MASK + text[mention.end :]
        return text, [mention.item for mention in mentions]

    def mentions(self, text: str) -> list[Mention]:
        """The titles in the text, in order. Each takes in its year and its Markdown, but not its quotation marks."""
        text = text.replace(MASK, "." * len(MASK))
        marked_titles = []
        for marked in MARKED.finditer(text):
            year = _YEAR.match(text, marked.end())
            title = inner(marked)
            if item := self._resolver.find(title + (year[0] if year else "")):
                marked_titles.append(_of_marked(marked, year, item))
            if item or title[:1].isupper():  # part of a title that the catalogue lacks is no other title
                text = text[: marked.start()] + "," * len(marked[0]) + text[marked.end() :]
        return sorted([*marked_titles, *self.unmarked(text)])

    def unmarked(self, text: str) -> list[Mention]:
        """The titles that are in no quotation marks or emphasis."""
        return list(self._scanner.scan(text, partial(self._mention, text)))

    def _mention(self, text: str, start: int, end: int) -> Mention | None:
        phrase = text[start:end]
        if year := _YEAR.match(text, end):
            item = self._resolver.find(phrase + year[0])
            return Mention(start, year.end(), item) if item and not self._is_end_of_name(text, start) else None
        item = self._resolver.find(phrase)
        if not item or _GOES_ON.match(text, end) or self._is_end_of_name(text, start):
            return None
        opens_sentence = bool(_SENTENCE_START.search(text[max(start - _LOOK_BACK, 0) : start]))
        if has_capitals(phrase, opens_sentence) or self._is_usually_the_item(phrase, item):
            return Mention(start, end, item)
        return None

    def _is_end_of_name(self, text: str, start: int) -> bool:
        return bool(_FOLLOWS_A_NAME.search(text[max(start - _LOOK_BACK, 0) : start]))

    def _is_mostly_the_item(self, phrase: str, item: str) -> bool:
        parts = words(phrase)
        if not phrase.isascii() and phrase.lower() == phrase.upper():  # a script without capitals
            return len(phrase) > 1
        if len(phrase) <= CASED_UP_TO or (len(parts) == 1 and not phrase[0].isupper()):
            return False
        mentioned, other_words = self._training
        return mentioned[item] >= _MORE_OFTEN * other_words.count(f" {' '.join(parts)} ")

    @cached_property
    def _training(self) -> tuple[Counter[str], str]:
        """How often each item is mentioned, and all that is said besides, as words between spaces."""
        turns = [turn for dialogue in self._data.train for turn in dialogue.turns]
        tokens = " ".join(turn.masked for turn in turns).replace(MASK, " 0 ").split()
        spelled = {token: " ".join(words(token)) for token in set(tokens)}
        other_words = " ".join(filter(None, map(spelled.__getitem__, tokens)))
        return Counter(item for turn in turns for item in turn.items), f" {other_words} "


def _of_marked(marked: re.Match[str], year: re.Match[str] | None, item: str) -> Mention:
    if year:
        return Mention(marked.start(), year.end(), item)
    if marked[0][0] in _EMPHASIS:
        return Mention(*marked.span(), item)
    closing = len(marked[0]) - 1 - len(inner(marked).rstrip(",."))
    return Mention(marked.start() + 1, marked.end() - closing, item)


def has_capitals(phrase: str, opens_sentence: bool) -> bool:
    """Whether it is written as a title is, with a capital that neither `I` nor the start of a sentence explains."""
    parts: Sequence[str] = phrase.split()
    if len(phrase) == 1 or parts[0].islower() or any(part.islower() and part not in SMALL_WORDS for part in parts):
        return False
    return any(part[0].isupper() and not re.match(r"I\b", part) for part in parts[opens_sentence:])
