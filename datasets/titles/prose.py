"""The names that sentences put forward.

A name is in emphasis or quotation marks, or is a run of words with capitals. Names with only a comma, `and` or `or`
between them are a series, and the words before a series tell whether it is offered.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .cues import LOOKING_BACK, NO_OFFER, OFFER, OFFERING_QUESTION, REJECTION
from .entries import IsKnown, has_year_or_credit
from .keys import words
from .markup import MARKED, inner, simplified
from .vocabulary import CLAUSE_WORDS, PRAISE, SMALL_WORDS, is_label, is_variant
from .wording import has_case, is_title_case

_LONGEST_LINE = 4000
"""In characters. It holds a hundred titles between commas."""
_TOKEN = re.compile(
    rf"(?:{MARKED.pattern})|\([^()]*\)|(?:[^\s,;:!?()*“「『《、。\uff0c\uff1a\uff1b\uff01\uff1f]|[,:](?=\d))+|\S"
)
_BETWEEN_NAMES = frozenset((",", ";", "|", ">", "•", "、", "\uff0c", "\uff1b", "and", "or"))
_WITHIN_NAMES = ("-", "\u2013", "&", "/", "+", "...", "…")
_COLONS, _STOPS = (":", "\uff1a"), (".", "!", "?", "。", "\uff01", "\uff1f")
_ABBREVIATION = re.compile(r"(?:[A-Z]\.)+|(?:Mrs?|Ms|Dr|St|Jr|vs|Vol|Inc|Bros|e\.g)\.")
_AFTER_A_NAME = SMALL_WORDS | CLAUSE_WORDS | {"too", "next", "first", "instead", "tonight", "then", "also", "both"}
_INTERJECTIONS = frozenset(("yes", "no", "sure", "ok", "okay", "well", "hi", "hello", "sorry", "also"))
_ORDINALS = frozenset(("first", "second", "third", "fourth", "fifth", "next", "finally", "lastly"))
_OPENING_WORDS = _AFTER_A_NAME | PRAISE | _INTERJECTIONS
_LONGEST_TITLE = 16
"""In tokens, of a title that is neither marked nor one run of words with capitals."""


class _Name(NamedTuple):
    """A run of a sentence's tokens."""

    start: int
    end: int
    is_marked: bool


def names_in(line: str, is_known: IsKnown) -> list[str]:
    """In order, known or not. A name that is only asked about, compared with or already liked is left out."""
    sentences = [_Sentence(tokens, is_known) for tokens in _sentences(simplified(line[:_LONGEST_LINE]))]
    if len(sentences) > 1 and LOOKING_BACK.search(sentences[1].text) and not OFFER.search(sentences[0].text):
        del sentences[0]  # it answers what the customer said, as in "Heat is great! If you liked it, try Ronin."
    return [name for sentence in sentences for name in sentence.offered()]


def _sentences(line: str) -> Iterator[list[str]]:
    tokens: list[str] = []
    for found in _TOKEN.finditer(line):
        token = found[0]
        has_stop = (
            token.endswith(".")
            and token.strip(".") != ""
            and not token.endswith("...")
            and not _ABBREVIATION.fullmatch(token)
        )
        tokens += [token[:-1], "."] if has_stop else [token]
        if tokens[-1] in _STOPS and not line.startswith((",", " ("), found.end()):
            yield tokens
            tokens = []
    if tokens:
        yield tokens


class _Sentence:
    def __init__(self, tokens: Sequence[str], is_known: IsKnown) -> None:
        self._tokens, self._is_known = tokens, is_known
        self.text = " ".join(token for token in tokens if not MARKED.fullmatch(token))
        """Without its marked names."""
        self._words = ["-".join(words(token)) for token in tokens]
        self._has_capitals = any(token != token.lower() and not _is_i(token) for token in tokens[1:])
        self._has_marks = any(MARKED.fullmatch(token) and not token.rstrip("*").endswith(_COLONS) for token in tokens)

    def offered(self) -> Iterator[str]:
        if self._tokens[-1] in ("?", "\uff1f") and not OFFERING_QUESTION.search(self.text):
            return
        end, is_first = 0, True
        for series in self._series():
            before = " ".join(self._tokens[end : series[0].start])
            end = series[-1].end
            if self._is_offered(series, before, is_first=is_first):
                is_first = False
                has_marks = any(name.is_marked for name in series)
                yield from (self._written(one) for one in series if one.is_marked or not has_marks or self._knows(one))

    def _is_offered(self, series: Sequence[_Name], before: str, *, is_first: bool) -> bool:
        """`before` is the text since the last series."""
        clause = re.split(r"[,;](?: |$)|: |\bbut\b", before)[-1].strip(" :")
        offer_ends = [offer.end() for offer in OFFER.finditer(clause)]
        if REJECTION.search(clause):
            return False
        if is_label(clause) or any(clause[end:].strip() in ("", "the", "is", "is the", "are") for end in offer_ends):
            return True
        if (not is_first or before.lower().strip(" ,:") in _ORDINALS) and clause in (
            "",
            "and",
            "or",
            "the",
            "and the",
            "or the",
        ):
            return True
        is_comparison = clause.lower().endswith("like") and not (is_first and offer_ends)
        if is_comparison or NO_OFFER.search(clause):
            return False
        if any(name.is_marked for name in series):
            return True
        known = [name for name in series if self._knows(name)]
        if series[0].start == 0:
            return bool(known) or (series[0].end > 1 and bool(OFFER.search(self.text)))
        return bool(known) and (bool(offer_ends) or len(series) > 1 or known[0].end - known[0].start > 1)

    def _series(self) -> Iterator[list[_Name]]:
        series: list[_Name] = []
        for name in self._names():
            if series and not self._goes_on(series[-1], name):
                yield self._rejoined(series)
                series = []
            series.append(name)
        if series:
            yield self._rejoined(series)

    def _goes_on(self, last: _Name, name: _Name) -> bool:
        """In "If you liked Heat, Ronin is for you", the comma ends a clause."""
        between = [token for token in self._tokens[last.end : name.start] if token not in ("the", "then")]
        is_subject = between == [","] and not CLAUSE_WORDS.isdisjoint(self._tokens[name.end : name.end + 1])
        return _BETWEEN_NAMES.issuperset(between) and not is_subject

    def _rejoined(self, pieces: Sequence[_Name]) -> list[_Name]:
        """An unknown title may have an `and` of its own. Only the last `and` of a series surely stands between two."""
        names = [pieces[0]]
        for piece in pieces[1:]:
            last = names[-1]
            ends_series = piece is pieces[-1] and len(names) > 1
            are_apart = last.is_marked or piece.is_marked or has_year_or_credit(self._written(last))
            if (
                self._tokens[last.end] != "and"
                or ends_series
                or are_apart
                or (self._knows(last) and self._knows(piece))
            ):
                names.append(piece)
            else:
                names[-1] = last._replace(end=piece.end)
        return names

    def _names(self) -> Iterator[_Name]:
        place = self._start()
        while place < len(self._tokens):
            token = self._tokens[place]
            marked = MARKED.fullmatch(token)
            is_heading = marked and (inner(marked).endswith(_COLONS) or (is_label(token) and not self._is_known(token)))
            end = self._end(place, place + 1) if not is_heading and (marked or self._is_name_word(token)) else place
            if not marked and (end > place or _is_i(token)):
                end = self._end_of_title(place, max(end, place + 1)) or end
            if end > place:
                yield _Name(place, end, bool(marked))
            place = max(end, place + 1)

    def _end_of_title(self, start: int, least: int) -> int | None:
        """Where a name ends that starts with one of the catalogue's titles, if that goes on past `least`.

        A title may have commas, an `and` or words in lower case.
        """
        for end in range(min(start + _LONGEST_TITLE, len(self._tokens)), least, -1):
            if self._tokens[end - 1] in _BETWEEN_NAMES or not self._words[end - 1]:
                continue
            if self._is_known("-".join(filter(None, self._words[start:end]))):  # it has no separator to be cut at
                return self._end(start, end)
        return None

    def _start(self) -> int:
        """Where the first name may start: after a label, and after a first word whose capital shows nothing."""
        tokens = self._tokens
        colon = next((place for place, token in enumerate(tokens) if token in _COLONS), 0)
        lead_in, whole = " ".join(tokens[:colon]), " ".join(tokens)
        if is_label(lead_in) or (not has_case(lead_in) and not self._is_known(lead_in)):
            return colon + 1
        if not self._has_capitals and not self._has_marks and (offer := OFFER.search(whole)):
            return len(whole[: offer.end()].split())
        if MARKED.fullmatch(tokens[0]) or not self._is_name_word(tokens[0]):
            return 0
        first, word = _Name(0, self._end(0, 1), is_marked=False), "".join(words(tokens[0]))
        if word in _INTERJECTIONS | _ORDINALS or OFFER.match(whole):
            return 0 if first.end > 1 and self._knows(first) else 1
        has_only_names = not _BETWEEN_NAMES.isdisjoint(tokens) and (is_title_case(self.text) or not self._has_capitals)
        if has_only_names or self._end_of_title(0, first.end):
            return 0
        if self._knows(first):
            return 1 if first.end == 1 and word in _OPENING_WORDS else 0
        has_more_capitals = any(token != token.lower() for token in tokens[1 : first.end])
        return 0 if has_more_capitals and word not in _OPENING_WORDS - {"the", "a", "an"} else 1

    def _end(self, start: int, end: int) -> int:
        """From `end`, a name goes on up to the first word that cannot be more of it. It takes in year and author."""
        is_closed = bool(MARKED.fullmatch(self._tokens[start]))
        for place in range(end, len(self._tokens)):
            token, is_next = self._tokens[place], place == end
            if MARKED.fullmatch(token) or token in _BETWEEN_NAMES or token in _STOPS:
                break
            if token in ("by", ":") or (not is_closed and token in (*SMALL_WORDS, *_COLONS, *_WITHIN_NAMES)):
                is_closed = False
                continue
            is_more = token[0] == "(" or (token not in _AFTER_A_NAME and (is_variant(token) or token.islower()))
            if is_closed:
                is_more = token[0] == "(" or token[0].isupper() or (is_more and is_variant(token))
            if not (is_next and is_more) and (is_closed or not self._is_name_word(token)):
                break
            end = place + 1
        return end

    def _is_name_word(self, token: str) -> bool:
        """In a sentence without capitals, any word may be one, unless the names are marked."""
        if token in _BETWEEN_NAMES or token[0] == "(" or not words(token) or _is_i(token):
            return False
        if self._has_capitals:
            return not token.islower() or token[0].isdigit()
        return not self._has_marks and token not in CLAUSE_WORDS

    def _knows(self, name: _Name) -> bool:
        return self._is_known(self._written(name))

    def _written(self, name: _Name) -> str:
        return re.sub(r" (?=[,:;!?] )", "", " ".join(self._tokens[name.start : name.end]))


def _is_i(token: str) -> bool:
    return re.fullmatch(r"I(?:['\u2019]\w+)?", token) is not None
