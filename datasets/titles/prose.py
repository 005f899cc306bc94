"""The names that sentences put forward.

A name is in emphasis or quotation marks, or is a run of words with capitals. Names with only a comma, `and` or `or`
between them are a series, and the words before a series tell whether it is offered.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from .cues import (
    HAVE_YOU_SEEN,
    IMPERATIVE,
    LOOKING_BACK,
    MORE,
    NO_OFFER,
    OFFER,
    OFFERING_QUESTION,
    PLEASANTRY,
    REJECTION,
    SUITS,
)
from .entries import IsKnown, has_year_or_credit
from .keys import words
from .markup import MARKED, inner, simplified
from .vocabulary import CLAUSE_WORDS, PRAISE, SMALL_WORDS, is_label, is_variant
from .wording import has_case, is_title_case

_LONGEST_LINE = 4000
"""The characters that are read of a line. They hold a hundred titles between commas."""
_TOKEN = re.compile(
    rf"(?:{MARKED.pattern})|\([^()]*\)|(?:[^\s,;:!?()*“「『《、。\uff0c\uff1a\uff1b\uff01\uff1f]|[,:](?=\d))+|\S"
)
_BETWEEN_NAMES = frozenset((",", ";", "|", ">", "•", "、", "\uff0c", "\uff1b", "and", "or"))
_WITHIN_NAMES = ("-", "\u2013", "&", "/", "+", "...", "…")
_COLONS, _STOPS = (":", "\uff1a"), (".", "!", "?", "。", "\uff01", "\uff1f")
_ABBREVIATION = re.compile(r"(?:[A-Z]\.)+|(?:Mrs?|Ms|Dr|St|Jr|vs|Vol|Inc|Bros|e\.g)\.")
_AFTER_A_NAME = SMALL_WORDS | CLAUSE_WORDS | {"too", "next", "first", "instead", "tonight", "then", "also", "both"}
_INTERJECTIONS = frozenset(("yes", "no", "sure", "ok", "okay", "well", "hi", "hello", "sorry", "also", "enjoy"))
_DETERMINERS = frozenset(("a", "an", "the", "its", "your", "you", "this", "one", "two"))
_ORDINALS = frozenset(("first", "second", "third", "fourth", "fifth", "next", "finally", "lastly"))
_OPENING_WORDS = _AFTER_A_NAME | PRAISE | _INTERJECTIONS
_LONGEST_TITLE = 16
"""The most tokens of a title that is neither marked nor one run of words with capitals."""


class _Name(NamedTuple):
    """A run of a sentence's tokens."""

    start: int
    end: int
    is_marked: bool


Stance = Literal["offered", "mentioned", "asked"]
"""How a sentence has a name: as in `Try Heat.`, in `Heat is tense.` or in `Have you seen Heat?`."""


class _Occurrence(NamedTuple):
    name: str
    stance: Stance
    line: int
    is_added: bool
    """Whether its sentence adds to an earlier one, with a word such as `also`."""


def names_in(line: str, is_known: IsKnown) -> list[str]:
    """A line's names, known or not. One that is only asked about, compared with or already liked is left out."""
    return [named.name for named in _without_opening(list(_occurrences([line], is_known))) if named.stance != "asked"]


def offers_in(line: str, is_known: IsKnown) -> list[str]:
    """The names that a line puts forward in so many words."""
    return [named.name for named in _occurrences([line], is_known) if named.stance == "offered"]


def answer_in(lines: Iterable[str], is_known: IsKnown) -> list[str]:
    """The names of a reply that has only sentences. A question such as `Have you seen Heat?` may be its answer."""
    return list(dict.fromkeys(named.name for named in _without_opening(list(_occurrences(lines, is_known)))))


def _without_opening(names: Sequence[_Occurrence]) -> Sequence[_Occurrence]:
    """Drop the opening before the first offer, which only answers the customer, as in `Heat is great! Try Up.`"""
    first = next((place for place, named in enumerate(names) if named.stance == "offered"), None)
    if first is None:
        return names
    is_opening = len({named.line for named in names[:first]}) == 1 and not names[first].is_added
    later = [named for named in names[first:] if named.stance != "asked" or named.is_added]
    return later if is_opening else [*names[:first], *later]


def _occurrences(lines: Iterable[str], is_known: IsKnown) -> Iterator[_Occurrence]:
    follows_names = False
    for number, line in enumerate(lines):
        for tokens in _sentences(simplified(line[:_LONGEST_LINE])):
            sentence = _Sentence(tokens, is_known)
            goes_on = tokens[0].lower() == "or"
            is_added = goes_on or bool(MORE.search(sentence.text) and not LOOKING_BACK.search(sentence.text))
            is_other_question = goes_on and sentence.is_question and not follows_names
            names = [] if is_other_question or PLEASANTRY.fullmatch(sentence.text) else list(sentence.names())
            yield from (_Occurrence(name, stance, number, is_added) for name, stance in names)
            follows_names = bool(names)


def _sentences(line: str) -> Iterator[list[str]]:
    tokens: list[str] = []
    for match in _TOKEN.finditer(line):
        token = match[0]
        has_stop = (
            token.endswith(".")
            and token.strip(".") != ""
            and not token.endswith("...")
            and not _ABBREVIATION.fullmatch(token)
        )
        tokens += [token[:-1], "."] if has_stop else [token]
        if tokens[-1] in _STOPS and not line.startswith((",", " ("), match.end()):
            yield tokens
            tokens = []
    if tokens:
        yield tokens


class _Sentence:
    def __init__(self, tokens: Sequence[str], is_known: IsKnown) -> None:
        self._tokens, self._is_known = tokens, is_known
        self.text = " ".join(token for token in tokens if not MARKED.fullmatch(token))
        """The sentence without its marked names."""
        self._words = ["-".join(words(token)) for token in tokens]
        self._has_capitals = any(token != token.lower() and not _is_i(token) for token in tokens[1:])
        self._has_marks = any(MARKED.fullmatch(token) and not token.rstrip("*").endswith(_COLONS) for token in tokens)
        self.is_question = tokens[-1] in ("?", "\uff1f")

    def names(self) -> Iterator[tuple[str, Stance]]:
        end, last = 0, None
        for series in self._series():
            before = " ".join(self._tokens[end : series[0].start])
            end = series[-1].end
            if stance := self._stance(series, before, last):
                last = stance
                has_marks = any(name.is_marked for name in series)
                kept = [name for name in series if name.is_marked or not has_marks or self._knows(name)]
                yield from ((self._written(name), stance) for name in kept)

    def _stance(self, series: Sequence[_Name], before: str, last: Stance | None) -> Stance | None:
        """`before` is the text since the last series, and `last` the stance of the last one that counted."""
        clause = re.split(r"[,;](?: |$)|: |\bbut\b", before)[-1].strip(" :")
        if self.is_question and not OFFERING_QUESTION.search(self.text):
            return "asked" if HAVE_YOU_SEEN.search(clause) else None
        if REJECTION.search(clause):
            return None
        offer_ends = [offer.end() for offer in (*OFFER.finditer(clause), IMPERATIVE.match(clause)) if offer]
        if any(clause[end:].strip() in ("", "the", "is", "is the", "are") for end in offer_ends):
            is_praise = clause.lower().endswith("choice") and self._tokens[series[0].start - 1] not in _COLONS
            return "mentioned" if is_praise else "offered"
        if is_label(clause) or (clause == "" and before.lower().strip(" ,:") in _ORDINALS):
            return "offered"
        if last and clause in ("", "and", "or", "the", "and the", "or the"):
            return last
        is_comparison = clause.lower().endswith("like") and not (last is None and offer_ends)
        if is_comparison or NO_OFFER.search(clause) or not self._are_titles(series, is_offered=bool(offer_ends)):
            return None
        after = " ".join(takewhile(lambda token: not MARKED.fullmatch(token), self._tokens[series[-1].end :]))
        return "offered" if offer_ends or SUITS.search(after) else "mentioned"

    def _are_titles(self, series: Sequence[_Name], *, is_offered: bool) -> bool:
        """Whether more than a capital shows that."""
        if any(name.is_marked for name in series):
            return True
        known = [name for name in series if self._knows(name)]
        if series[0].start == 0:
            return bool(known) or (series[0].end > 1 and bool(OFFER.search(self.text)))
        return bool(known) and (is_offered or len(series) > 1 or known[0].end - known[0].start > 1)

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
        """Whether `name` goes on with the series of `last`. In "If you liked Heat, Ronin is for you", it does not."""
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
                or (self._knows(piece) and self._is_whole_before(last, piece))
            ):
                names.append(piece)
            else:
                names[-1] = last._replace(end=piece.end)
        return names

    def _is_whole_before(self, name: _Name, known: _Name) -> bool:
        """Whether a name before `and` and a known title is whole. `Salt and Ember` may be one title."""
        are_long = min(name.end - name.start, known.end - known.start) > 1
        has_subtitle = ":" in self._tokens[name.start : name.end]
        return self._knows(name) or (known.start == name.end + 1 and (has_subtitle or are_long))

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
        is_verb = any(cue.match(whole) for cue in (OFFER, IMPERATIVE, REJECTION))
        if word in _INTERJECTIONS | _ORDINALS | {"or"} or is_verb:
            return 0 if first.end > 1 and self._knows(first) else 1
        has_only_names = not _BETWEEN_NAMES.isdisjoint(tokens) and (is_title_case(self.text) or not self._has_capitals)
        if has_only_names or self._end_of_title(0, first.end):
            return 0
        if self._knows(first):
            return 1 if first.end == 1 and word in _OPENING_WORDS else 0
        has_more_capitals = any(token != token.lower() for token in tokens[1 : first.end])
        return 0 if has_more_capitals and word not in _OPENING_WORDS - {"the", "a", "an"} else 1

    def _end(self, start: int, end: int) -> int:
        """Where a name ends: at the first word from `end` on that cannot be more of it. It takes in year and author."""
        is_closed = bool(MARKED.fullmatch(self._tokens[start]))
        for place in range(end, len(self._tokens)):
            token, is_next = self._tokens[place], place == end
            if MARKED.fullmatch(token) or token in _BETWEEN_NAMES or token in _STOPS:
                break
            if token in ("by", ":") or (not is_closed and token in (*SMALL_WORDS, *_COLONS, *_WITHIN_NAMES)):
                is_closed = False
                continue
            is_verb = token.endswith("s") and not _DETERMINERS.isdisjoint(self._tokens[place + 1 : place + 2])
            is_word = token not in _AFTER_A_NAME and (is_variant(token) or (token.islower() and not is_verb))
            is_more = token[0] == "(" or is_word
            if is_closed:
                is_more = token[0] == "(" or token[0].isupper() or (is_more and is_variant(token))
            if not (is_next and is_more) and (is_closed or not self._is_name_word(token)):
                break
            end = place + 1
        return end

    def _is_name_word(self, token: str) -> bool:
        """Whether a token may be part of a name. In a sentence without capitals or marked names, most words may."""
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
