"""Finds the places where running text has the words of a title. Whether they mean the item is for the caller to say."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar

from ..model import MASK
from ..text import UNSPACED
from .keys import keys, words

_LETTERS = rf"[^\W_{UNSPACED}]+"
_WORD = re.compile(rf"(?=\w)[{UNSPACED}]|{_LETTERS}(?:['\u2019](?!s\b){_LETTERS})*|['\u2019]s\b|&")
"""Scripts without spaces are taken a character at a time."""
_NO_TITLE = re.compile(r"^['\u2019]|, (?:the|an?)$", re.IGNORECASE)
"""A possessive's end, or an article that belongs to what follows."""
_REMEMBERED = 2**16


class Span(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


S = TypeVar("S", bound=Span)


class Mention(NamedTuple):
    start: int
    end: int
    item: str


class TitleScanner:
    def __init__(self, titles: Iterable[str]) -> None:
        self._keys: set[str] = set()
        self._starts: set[str] = set()
        for title in titles:
            parts = [part for word in _WORD.findall(title) for part in words(word)]
            self._keys.add(title_key(title))
            for form in (parts, parts[1:] if parts[:1] == ["the"] else ["the", *parts]):
                self._starts.update("".join(form[:length]) for length in range(1, len(form) + 1))

    def scan(self, text: str, accept: Callable[[int, int], S | None]) -> Iterator[S]:
        """From left to right, the longest title that `accept`, given its start and end, takes for a mention."""
        spans = [match.span() for match in _WORD.finditer(text)]
        parts = [_spelling(text[start:end]) for start, end in spans]
        taken_to = 0
        for place, (start, _) in enumerate(spans):
            if start < taken_to:
                continue
            ends, joined = [], ""
            for last in range(place, len(spans)):
                joined += parts[last]
                ends.append(spans[last][1])  # one word more than a title's start, which may be its numeral
                if joined not in self._starts:
                    break
            for end in reversed(ends):
                if self._is_title(text[start:end]) and (mention := accept(start, end)):
                    taken_to = mention.end
                    yield mention
                    break

    def _is_title(self, phrase: str) -> bool:
        return title_key(phrase) in self._keys and not _NO_TITLE.search(phrase)


@lru_cache(_REMEMBERED)
def title_key(phrase: str) -> str:
    """The same for all ordinary spellings of one title."""
    return keys(phrase)[2]


@lru_cache(_REMEMBERED)
def _spelling(word: str) -> str:
    return "".join(words(word))


def with_masks(text: str, mentions: Iterable[Mention]) -> str:
    """The text with `MASK` for each of the mentions, which are in order."""
    return replaced(text, ((mention, MASK) for mention in mentions))


def replaced(text: str, replacements: Iterable[tuple[Span, str]]) -> str:
    """The text with other words in each of the spans, which are in order."""
    pieces, start = [], 0
    for span, replacement in replacements:
        pieces += [text[start : span.start], replacement]
        start = span.end
    return "".join([*pieces, text[start:]])
