"""Finds an item's names in a text, however they are written: in prose, or in a file name, a slug or an address."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple
from urllib.parse import unquote

from ...datasets.text import UNSPACED
from ...datasets.titles.keys import keys
from ...datasets.titles.masks import CASED_UP_TO, is_unmistakable

Span = tuple[int, int]

_LETTER = rf"[^\W\d_{UNSPACED}]"
_HUMP = "(?<=[a-zß-ÿ\\u0430-\\u045f])[A-ZÀ-Þ\\u0400-\\u042f]"
"""A capital after a small letter, in Latin or Cyrillic script."""
_WORD = re.compile(rf"(?=\w)[{UNSPACED}]|\d+|&|{_LETTER}(?:(?!{_HUMP}){_LETTER})*")
"""A word, which ends where CamelCase starts another. Scripts without spaces are taken a character at a time."""
_SLUG = re.compile(rf"[_/\\@=]|\w\.[a-z][a-z]|[A-Za-z]-?\d|{_HUMP}")
"""A sign that characters between two spaces are no word of prose."""
_LINKING_WORDS = frozenset(("the", "a", "an", "and", "of"))
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th"})
_SPELLED_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_MOST_PERMUTED = 3
"""The most words that are looked for glued together in every order."""
_SURE_LENGTH = 8
"""This many letters are a name even within a longer word, or across a space. `Heat` is in `theatre` and `he at`."""
_SURE_LENGTH_IN_SLUG = 4
_REMEMBERED_WORDS, _REMEMBERED_TEXTS = 2**16, 2**10


class _Word(NamedTuple):
    start: int
    end: int
    spelled: str
    """The word in lower case and without accents."""
    meant: str
    """The same, with a numeral as digits."""


class _Name:
    def __init__(self, name: str, *, is_whole: bool) -> None:
        words = _words(name)
        self._spelled = "".join(word.spelled for word in words)
        self.is_short = len(self._spelled) <= CASED_UP_TO
        self._main = _main_words(words) or words
        self._is_whole, self._is_phrase = is_whole, len(self._main) > 1
        self._has_spaces = len(words) > 1
        spelled, meant = [word.spelled for word in self._main], [word.meant for word in self._main]
        orders = permutations(spelled) if len(spelled) <= _MOST_PERMUTED and " " in name else [spelled]
        self._glued = {self._spelled, *map("".join, orders), *(["".join(meant)] if self._is_phrase else [])}
        self._longest = max(map(len, self._glued))
        self._orderless = [sorted(word.meant for word in form) for form in (words, self._main)] if " " in name else []

    def spans(self, text: str, words: Sequence[_Word], *, any_case: bool) -> Iterator[Span]:
        for start, end in self._as_words(text, words):
            if any_case or self._stands_out(text, start, end):
                yield start, end
        if self._is_whole:
            yield from self._within_words(text, words)

    def _as_words(self, text: str, words: Sequence[_Word]) -> Iterator[Span]:
        """Where words in a row spell the name, however they are cut apart, or are its words in another order."""
        yield from self._spelled_out(text, words)
        if not self._is_phrase:
            return
        main = _main_words(words)
        yield from self._spelled_out(text, [word._replace(spelled=word.meant) for word in main])
        for wanted in self._orderless:
            for first in range(len(words) - len(wanted) + 1):
                row = words[first : first + len(wanted)]
                if row[0].meant in wanted and sorted(word.meant for word in row) == wanted:
                    yield row[0].start, row[-1].end

    def _spelled_out(self, text: str, words: Sequence[_Word]) -> Iterator[Span]:
        for first, opening in enumerate(words):
            glued = ""
            for word in words[first : first + self._longest]:
                glued += word.spelled
                if len(glued) > self._longest:
                    break
                if glued in self._glued and (
                    self._has_spaces or len(glued) >= _SURE_LENGTH or " " not in text[opening.start : word.end]
                ):
                    yield opening.start, word.end

    def _within_words(self, text: str, words: Sequence[_Word]) -> Iterator[Span]:
        """The words that hold the name, as `amberbriskposter` does, which is CamelCase in lower case."""
        for word in words:
            longest = max((len(glued) for glued in self._glued if glued in word.spelled), default=0)
            if longest == len(word.spelled):
                continue
            if longest >= _SURE_LENGTH or (longest >= _SURE_LENGTH_IN_SLUG and _is_in_slug(text, word.start, word.end)):
                yield word.start, word.end

    def _stands_out(self, text: str, start: int, end: int) -> bool:
        """Whether these words surely mean the name. In prose, `it` is not It, nor `thing` The Thing."""
        written = text[start:end]
        is_all_there = self._is_phrase or len(_words(written)) > 1 or not self._has_spaces
        if self._is_whole and is_all_there and not self.is_short:
            return True
        return not written.islower() or _is_in_slug(text, start, end)


class Names:
    """All that one item is called.

    Args:
        titles: Its title, and any original or alternative one.
        parts: Pieces of those that no other item has, such as a subtitle.
        ids: What catalogues call it.
    """

    def __init__(self, titles: Iterable[str], parts: Iterable[str] = (), ids: Iterable[str] = ()) -> None:
        self._names = [
            _Name(spelling, is_whole=is_whole)
            for names, is_whole in ((titles, True), (parts, False))
            for name in dict.fromkeys(map(_decoded, names))
            for spelling in dict.fromkeys((name, name.translate(_SPELLED_UMLAUTS)))
            if _WORD.search(spelling)
        ]
        self._ids = [id for id in ids if id]

    def are_in(self, text: str, *, any_case: bool = False) -> bool:
        """Whether the text has one of them. With `any_case`, one that is an ordinary word too needs no capital."""
        return any(self._spans(_decoded(text), lambda name: any_case))

    def blanked(self, text: str, blank: str) -> str:
        """The text with `blank` for each of them. One as short as `It` needs its capital, if the text has capitals."""
        decoded = _decoded(text)
        kept, place = [], 0
        for start, end in sorted(self._spans(decoded, lambda name: text.islower() or not name.is_short)):
            if start >= place:
                kept.append(decoded[place:start])
            place = max(place, end)
        return blank.join([*kept, decoded[place:]]) if kept else text

    def _spans(self, text: str, any_case: Callable[[_Name], bool]) -> Iterator[Span]:
        words = _words(text)
        for name in self._names:
            yield from name.spans(text, words, any_case=any_case(name))
        for id in map(_decoded, self._ids):
            if id.casefold() in text.casefold():
                yield from (match.span() for match in re.finditer(_id_pattern(id), text, re.IGNORECASE))


def is_phrase(name: str) -> bool:
    """Whether it has several words, besides articles and the like."""
    return len(_main_words(_words(name))) > 1


def _id_pattern(id: str) -> str:
    """An id that may be a word or a small number counts only where it is marked as one, or is part of a path."""
    whole = rf"(?<![^\W_]){re.escape(id)}(?![^\W_])"
    return whole if is_unmistakable(id) else rf"(?:(?<=[@_])|(?<=[a-z][/=])|(?<=\bid )|(?<=\bid is )){whole}"


def _decoded(text: str) -> str:
    return unicodedata.normalize("NFC", html.unescape(unquote(text)))


@lru_cache(_REMEMBERED_TEXTS)
def _words(text: str) -> Sequence[_Word]:
    return [_Word(*match.span(), *_forms(match[0])) for match in _WORD.finditer(text)]


@lru_cache(_REMEMBERED_WORDS)
def _forms(word: str) -> tuple[str, str]:
    _, spelled, meant = keys(word.casefold().translate(_PLAIN_LETTERS))
    return spelled, meant


def _main_words(words: Sequence[_Word]) -> list[_Word]:
    return [word for word in words if word.spelled not in _LINKING_WORDS]


def _is_in_slug(text: str, start: int, end: int) -> bool:
    between_spaces = text[:start].rpartition(" ")[2] + text[start:end] + text[end:].partition(" ")[0]
    return _SLUG.search(between_spaces) is not None
