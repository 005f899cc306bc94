"""The names that sentences put forward, for a reply that has no other list."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .entries import IsKnown
from .keys import words
from .markup import MARKED, inner, simplified
from .vocabulary import CLAUSE_WORDS, OFFER, PRAISE, REJECTION, SMALL_WORDS, is_label, is_variant
from .wording import is_title_case

_LONGEST_LINE = 5000
"""In characters. It holds a hundred titles between commas."""
_TOKEN = re.compile(
    rf"(?:{MARKED.pattern})|\([^()]*\)|(?:[^\s,;:!?()*“「『《、。\uff0c\uff1a\uff1b\uff01\uff1f]|[,:](?=\d))+|\S"
)
_BETWEEN_NAMES = frozenset((",", ";", "|", "•", "、", "\uff0c", "\uff1b", "and", "or"))
_COLONS, _STOPS = (":", "\uff1a"), (".", "!", "?", "。", "\uff01", "\uff1f")
_ABBREVIATION = re.compile(r"(?:\w\.)+|(?:mrs?|ms|dr|st|jr|vs|vol|no|inc|bros)\.", re.IGNORECASE)
_ANOTHER_THING = re.compile(
    r"\b(?:liked|loved|enjoyed|mentioned|seen|saw|watched|(?:you|i)(?: have|.ve)? (?:like|love|enjoy|read|own)"
    r"|(?:fans?|author|director|creators?|makers?|love|enjoyment|instead|reminiscent|style|vein) (?:of|for)|interest in"
    r"|(?:similar|sequel|successor|compared) to|based on|than|unlike|not|by|from|starring|stars|with|your(?: old)?)"
    r"(?: (?:the|an?|both|\w+ like))?$",
    re.IGNORECASE,
)
"""Words after which a name is what the customer likes, a comparison or a person."""
_POLITE_QUESTION = re.compile(r"\b(?:how about|what about|why not|may i|can i)\b", re.IGNORECASE)
_AFTER_A_NAME = (
    SMALL_WORDS | CLAUSE_WORDS | {"too", "next", "first", "instead", "tonight", "then", "also", "both", "so"}
)
_OPENING_WORDS = (
    _AFTER_A_NAME | PRAISE | {"yes", "no", "sure", "ok", "okay", "well", "hi", "hello", "sorry", "im", "id"}
)
_MOST_JOINED = 4
"""The most pieces into which a title's own commas and `and` may cut it."""


class _Name(NamedTuple):
    start: int
    end: int
    """Both count tokens."""
    is_marked: bool


def names_in(line: str, is_known: IsKnown) -> list[str]:
    """In order, known or not. A name that is only asked about, compared with or already liked is left out."""
    line = simplified(line[:_LONGEST_LINE])
    return [name for tokens in _sentences(line) for name in _Sentence(tokens, is_known).offered()]


def _sentences(line: str) -> Iterator[list[str]]:
    tokens: list[str] = []
    for found in _TOKEN.finditer(line):
        token = found[0]
        has_stop = len(token) > 1 and token.endswith(".") and not _ABBREVIATION.fullmatch(token)
        tokens += [token[:-1], "."] if has_stop else [token]
        if tokens[-1] in _STOPS and not line.startswith((",", " ("), found.end()):
            yield tokens
            tokens = []
    if tokens:
        yield tokens


class _Sentence:
    def __init__(self, tokens: Sequence[str], is_known: IsKnown) -> None:
        self._tokens, self._is_known = tokens, is_known
        self._text = " ".join(token for token in tokens if not MARKED.fullmatch(token))
        self._has_capitals = any(not token.islower() and token.lower() != token.upper() for token in tokens[1:])

    def offered(self) -> Iterator[str]:
        if self._tokens[-1] in ("?", "\uff1f") and not _POLITE_QUESTION.search(self._text):
            return
        names = list(self._names())
        if any(name.is_marked for name in names):
            names = [name for name in names if name.is_marked or self._is_known(self._written(name))]
        end, is_offered = 0, False
        for series in self._series(names):
            before = " ".join(self._tokens[end : series[0].start])
            end = series[-1].end
            if self._is_offered(series, before, is_first=not is_offered):
                is_offered = True
                yield from map(self._written, series)

    def _is_offered(self, series: Sequence[_Name], before: str, *, is_first: bool) -> bool:
        clause = re.split(r"[,;:] |\bbut\b", before)[-1].strip()
        offers = list(OFFER.finditer(clause))
        if REJECTION.search(clause):
            return False
        if offers and clause[offers[-1].end() :].strip() in ("", ":", "the", "is", "are"):
            return True
        if _ANOTHER_THING.search(clause.removesuffix(" :")) or (
            clause.lower().endswith("like") and not (is_first and offers)
        ):
            return False
        if any(name.is_marked for name in series):
            return True
        known = [self._written(name) for name in series if self._is_known(self._written(name))]
        is_subject = series[0].start == 0 or len(series) > 1
        return bool(known) and (bool(offers) or is_subject or any(" " in name for name in known))

    def _names(self) -> Iterator[_Name]:
        place = self._start()
        while place < len(self._tokens):
            token = self._tokens[place]
            marked = MARKED.fullmatch(token)
            if marked and (inner(marked).endswith(_COLONS) or (is_label(token) and not self._is_known(token))):
                place += 1
            elif marked or self._is_name_word(token):
                end = self._end(place)
                yield _Name(place, end, bool(marked))
                place = end
            else:
                place += 1

    def _start(self) -> int:
        """Where the first name may start: after a label, and after a first word whose capital shows nothing."""
        tokens = self._tokens
        colon = next((place for place, token in enumerate(tokens) if token in _COLONS), 0)
        lead_in = " ".join(tokens[:colon])
        is_uncased = lead_in.lower() == lead_in.upper() and not lead_in.isdigit()
        if colon and (is_label(lead_in) or (is_uncased and not self._is_known(lead_in))):
            return colon + 1
        if not self._has_capitals and (offer := OFFER.search(" ".join(tokens))):
            return len(" ".join(tokens)[: offer.end()].split())
        first = "".join(words(tokens[0]))
        if MARKED.fullmatch(tokens[0]) or not self._is_name_word(tokens[0]):
            return 0
        end = self._end(0)
        if self._is_known(" ".join(tokens[:end])):
            return int(end == 1 and first in _OPENING_WORDS and not self._is_bare())
        return int(
            (first in _OPENING_WORDS - SMALL_WORDS or bool(OFFER.match(self._text)) or end == 1) and not self._is_bare()
        )

    def _is_bare(self) -> bool:
        """Whether it has only names, and what stands between them."""
        is_series = any(token in _BETWEEN_NAMES for token in self._tokens)
        opens = "".join(words(self._tokens[0])) in ("yes", "no", "sure", "ok", "okay", "well") or OFFER.match(
            self._text
        )
        return is_series and not opens and (is_title_case(self._text) or not self._has_capitals)

    def _is_name_word(self, token: str) -> bool:
        if token in _BETWEEN_NAMES or token[0] == "(" or not words(token) or re.fullmatch(r"I(?:['\u2019]\w+)?", token):
            return False
        return not token.islower() or not self._has_capitals

    def _end(self, start: int) -> int:
        """A name goes on up to the first word that cannot be more of it."""
        tokens, end = self._tokens, start + 1
        is_marked = bool(MARKED.fullmatch(tokens[start]))
        for place in range(end, len(tokens)):
            token, is_next = tokens[place], place == end
            if MARKED.fullmatch(token) or token in _BETWEEN_NAMES or token in _STOPS:
                break
            if token[0] == "(" and is_next:
                end = place + 1
            elif token in SMALL_WORDS or token in (*_COLONS, "-", "&"):
                if is_marked and token != ":":
                    break
            elif self._is_name_word(token) and not (
                is_marked and token.lower() == token.upper() and not is_variant(token)
            ):
                end = place + 1
            elif is_next and (is_variant(token) or not (is_marked or token in _AFTER_A_NAME or not token.islower())):
                end = place + 1
            else:
                break
        return end

    def _series(self, names: Sequence[_Name]) -> Iterator[list[_Name]]:
        """The names that follow each other with only a comma, `and` or `or` between them."""
        series: list[_Name] = []
        for name in names:
            between = self._tokens[series[-1].end : name.start] if series else ()
            if series and not _BETWEEN_NAMES.issuperset(token for token in between if token not in ("the", "then")):
                yield self._rejoined(series)
                series = []
            series.append(name)
        if series:
            yield self._rejoined(series)

    def _rejoined(self, pieces: Sequence[_Name]) -> list[_Name]:
        """A title may have commas or an `and` of its own. Only the last `and` of a series stands between two."""
        names: list[_Name] = []
        place = 0
        while place < len(pieces):
            first, size = pieces[place], 1
            for more, last in enumerate(pieces[place + 1 : place + _MOST_JOINED], start=2):
                if first.is_marked or last.is_marked:
                    break
                is_own_and = more == 2 and self._tokens[first.end : last.start] in (["and"], ["and", "the"])
                is_last = last is pieces[-1] and (
                    place > 0 or all(self._is_known(self._written(one)) for one in pieces)
                )
                if self._is_known(self._written(first._replace(end=last.end))) or (is_own_and and not is_last):
                    size = more
            names.append(first._replace(end=pieces[place + size - 1].end))
            place += size
        return names

    def _written(self, name: _Name) -> str:
        return re.sub(r" (?=[,:;!?] )", "", " ".join(self._tokens[name.start : name.end]))
