"""One entry of a list: which part of it may be the title, and which year it gives.

An entry is cut into parts at its dashes, colons, commas and brackets. A part can be dropped from the title only if it
cannot be more of a name: a year, a fact such as a genre or a price, or a reason.

- `Heat - a tense thriller`, `Heat (Crime)`, `Kindle for $99` and `Dune by Frank Herbert` are found. A reason, a genre,
  a price and a credit are dropped.
- `Heat (1995) - Michael Mann` and `Heat | 8.3/10 | Slow Burn` are found, since a year or a figure ends the title.
- `**Dune** - Frank Herbert` and `**Kindle** - Best Battery Life` are found. After a marked title, words with capitals
  are dropped if they are praise, have an initial or a common given name, or name an author or brand in the catalogue.
- `Top Gun - Maverick`, `**Top Gun** (Maverick)`, `**Heat** - Slow Burn`, `Spider-Man: Far from home`,
  `**iPhone 15** mini` and `EOS R6 (Mark III)` are misses, unless the catalogue has the whole name.
- `Dune - Frank Herbert` and `Dune, Frank Herbert` are found if the item has that attribute. They are also found if most
  entries of the list end in a name, and one of those is a person's by the rule above. After commas, it is enough that
  all of three or more entries end in a name.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

from ..text import clean
from .cues import PLEASANTRY
from .keys import words
from .markup import LIST_MARK, MARKED, PICTURES, after_mark, inner, simplified
from .vocabulary import (
    CLAUSE_WORDS,
    SMALL_WORDS,
    is_detail_field,
    is_label,
    is_placeholder,
    is_tagline,
    is_title_field,
    is_variant,
    is_verdict,
)
from .wording import SHORTEST_REMARK, has_case, is_person, is_sentence, is_surely_person, is_title_case, word_count

IsKnown = Callable[[str], bool]
"""Whether an entry names an item of the catalogue."""
Kind = Literal["year", "credit", "figure", "fact", "reason", "name"]

_LONGEST_ENTRY, _MOST_PARTS = 500, 12
"""The characters and parts that are read of an entry. The title is at the start, so the rest is not read."""
_REMEMBERED = 2**12
_CREDIT = re.compile(r"(?:directed |written )?(?:by|(?:von|de)(?= (?-i:[A-ZÀ-Þ])))\s+", re.IGNORECASE)
_BEFORE_PRICE = (
    r"(?i:(?:about|approx[\w.]*|around|at|for|from|just|only|priced|roughly|start\w+|typically|under)\s){1,3}"
)
_SEPARATOR = re.compile(
    r"(?P<dash>\s(?:-+|[|/=]|[-=]>)\s|(?<=\S)-\s|--|(?<!\d)[\u2013\u2014]+|[\u2013\u2014]+(?!\d)"
    rf"|[{PICTURES}]+|(?:\s|\b{_BEFORE_PRICE})(?=~?[$€£¥]\d))"
    r"|(?P<colon>:(?!\d|//)|\uff1a)"
    r"|(?P<comma>[,;]\s|[\uff0c\uff1b、])"
    r"|(?P<stop>(?<=\w\w\w[.!])(?<!dir\.)\s|(?<=。))"
    r"|(?P<footnote>\[\d\d?\])|(?P<bracket>[(\[\uff08【])|(?P<after>[)\]\uff09】])"
    rf"|(?P<credit>(?<!directed)(?<!written)\s(?={_CREDIT.pattern}))"
    r"|(?P<clause>\s(?=(?:is|was|because|since you|if you|which|starring|featuring|for its)\s))"
)
_YEAR = re.compile(
    r"(?:(?:from|released|published|year)\s(?:in\s)?)?(1[5-9]\d\d|20\d\d)"
    r"(?:[-\u2013](?:\d{2,4}|present)?|\s?(?:年|년|\u0433)|\s(?:\w+\s)?(?:film|movie|novel|book|remake|series|version))?\.?",
    re.IGNORECASE,
)
_RUNNING_TIME = re.compile(r"\d+ ?min(?:ute)?s?\.?|\dh ?\d\d? ?m(?:in)?", re.IGNORECASE)
_FIGURE = re.compile(
    r"(?:about |around |from |~)?(?:[$€£¥]\s?\d[\d.,]*(?:\s?[-\u2013]\s?\W?[\d.,]+)?|\d[\d.,]*\s?"
    rf"(?:[$€£%]|usd|eur|/\s?(?:5|10|100)|stars?|pages))\.?|{_RUNNING_TIME.pattern}",
    re.IGNORECASE,
)
"""A price, a rating or a length."""
_FACT = re.compile(
    r"pg(?:-13)?|rated .*|dir\..*|https?:.*|(?:on )?(?:netflix|hulu|hbo max|disney\+|prime video)", re.IGNORECASE
)
"""A certificate, a director, or where to find the item."""
_NUMBERED_PART = re.compile(
    r"(?:mark|mk|part|vol\.?|volume|gen|episode|chapter|season)\s(?:\d|[IVX]+\b)", re.IGNORECASE
)
_CAPACITY = re.compile(r"(\d[\w/ ]{0,30}?[GT]B) (?:of )?(?:storage|memory|RAM)", re.IGNORECASE)
"""A part such as `128GB storage`. It states a fact about the item, whose title may or may not have the size."""
_AUTHOR_BEFORE_QUOTE = re.compile(r"[^\W\d]{2,8}(?: [^\W\d]{1,8})? ?(?=[「『《])")
_APPOSITION = "(?:an?|the|which|one|with|starring|directed|by|from) "
_ADJECTIVES = re.compile(rf"\S+, (?!{_APPOSITION})[a-z]")
"""The start of `Tense, long and brilliant`, and not that of `Maverick, a fine sequel`."""
_SUBTITLE = re.compile(
    rf"\s*[-\u2013\u2014:(\[]+\s*(.+?)(?:\s[-|]\s|[\u2013\u2014:()\[\]{PICTURES}]|"
    rf"(?<=\w\w\w)\.\s|\sby\s|, {_APPOSITION}[^,]*$|$)"
)
"""The words after a dash, a colon or a bracket, up to where a subtitle would end."""
_TITLE_MARKS = "«「『《〈"
"""Quotation marks that are only for titles, and so hold the subtitle too."""
_LATIN = re.compile("[A-Za-z]")


class Reading(NamedTuple):
    title: str
    year: int | None = None
    dropped: Sequence[str] = ()
    """Words beside the title that may be more of a name. The reading holds if they are the item's attributes."""
    note: str = ""
    """Words right after a marked title that may be a subtitle. They are none if they name an author or a brand."""


class Part(NamedTuple):
    separator: str
    """The name of a group of `_SEPARATOR`, or `mark` where only the end of an emphasis or a quotation sets it apart."""
    start: int
    """Where the separator starts."""
    text: str


class Entry:
    """An entry without its list mark.

    Attributes:
        text: Without the emphasis or quotation marks that it starts with.
        marked_end: Where those ended, or 0 if it had none.
        parts: All that follows the first separator.
        head: All before it.
        field: The `Genre` of `Genre: Drama`, or else empty.
    """

    def __init__(self, written: str) -> None:
        self.text, self.marked_end, self._mark = simplified(written[:_LONGEST_ENTRY]), 0, "*"
        while (marked := MARKED.match(self.text)) and (title := inner(marked).strip()):
            self.marked_end, self._mark = len(title.rstrip(":,\uff1a ")), marked[0][0]
            self.text = title + self.text[marked.end() :]
        self.parts = self._parts()
        self.head = self.text[: self.parts[0].start].strip() if self.parts else self.text
        self.field = self.head if self.parts and self.parts[0].separator == "colon" else ""

    def after(self, part: Part) -> str:
        """The text from the part on, without its separator."""
        return self.text[self.text.index(part.text, part.start + (part.separator == "dash")) :].strip(" -")

    def readings(self) -> Iterator[Reading]:
        """The readings in which the title starts the entry, the longest first."""
        yield Reading(self.text)
        for place in reversed(range(len(self.parts))):
            part, reading = self.parts[place], self._cut_at(place)
            if capacity := _CAPACITY.fullmatch(part.text):
                yield reading._replace(title=f"{reading.title} {capacity[1]}")
            yield reading

    def is_reason(self, part: Part) -> bool:
        return self._kinds[part] == "reason"

    def _parts(self) -> list[Part]:
        cuts = [(*match.span(), str(match.lastgroup)) for match in _SEPARATOR.finditer(self.text, 1)]
        following = next((start for start, _, _ in cuts if start >= self.marked_end), len(self.text))
        if self.marked_end and self.text[self.marked_end : following].strip():
            cuts = sorted([*cuts, (self.marked_end, self.marked_end, "mark")])
        cuts = cuts[:_MOST_PARTS]
        ends = [*(start for start, _, _ in cuts[1:]), len(self.text)]
        return [
            Part(separator, start, self.text[after:end].strip())
            for (start, after, separator), end in zip(cuts, ends, strict=False)
        ]

    def _cut_at(self, place: int) -> Reading:
        """The reading in which the title ends before this part."""
        year, dropped, note = None, [], ""
        bracketed = takewhile(lambda part: part.separator != "after", self.parts[place:])
        is_closed = self.parts[place].separator == "bracket" and any(
            self._kinds[part] == "year" or _RUNNING_TIME.fullmatch(part.text) for part in bracketed
        )
        for part in self.parts[place:]:
            kind = self._kinds[part]
            if kind == "reason":
                break
            if kind == "year":
                year = year or int(_YEAR.sub(r"\1", part.text))
            elif kind == "name" and not self._is_past_the_name(part, is_closed=is_closed):
                dropped.append(_CREDIT.sub("", part.text, count=1) if part.separator == "credit" else part.text)
            elif kind == "name" and not is_closed and self._may_be_subtitle(part):
                note = part.text
            is_closed = is_closed or kind in ("year", "credit", "figure")
        end = self.parts[place].start + (self.parts[place].separator == "after")  # a title keeps its closing bracket
        return Reading(self.text[:end].strip(), year, dropped, note)

    def _is_past_the_name(self, part: Part, *, is_closed: bool) -> bool:
        """A year, a credit, a figure or a closing mark ends a name, unless a model or a size follows."""
        is_rating = re.fullmatch(r"\d\.\d", part.text) and part.separator != "mark"
        if (is_variant(part.text) or _NUMBERED_PART.match(part.text)) and not is_rating:
            return False
        if is_closed or not 0 < self.marked_end <= part.start:
            return is_closed
        if part.separator != "mark":
            return True
        first = part.text.split()[0]
        is_author = self._mark not in "*_" and first[0].isupper()
        return first in SMALL_WORDS or (not is_variant(first) and (not has_case(first) or is_author))

    def _may_be_subtitle(self, part: Part) -> bool:
        """Whether it has capitals and comes right after the marked title, as in `**Top Gun** (Maverick)`."""
        subtitle = _SUBTITLE.match(self.text, self.marked_end)
        if not subtitle or self.text[self.marked_end : part.start].strip() or self._mark in _TITLE_MARKS:
            return False
        has_capitals = subtitle[1] != subtitle[1].lower() and has_case(subtitle[1]) and is_title_case(subtitle[1])
        return has_capitals and not is_tagline(subtitle[1]) and not is_surely_person(first_person(part.text))

    @cached_property
    def _kinds(self) -> dict[Part, Kind]:
        return {part: self._kind(part) for part in self.parts}

    def _kind(self, part: Part) -> Kind:
        text = part.text
        if _YEAR.fullmatch(text) and part.separator != "mark":
            return "year"
        if _FIGURE.fullmatch(text):
            return "figure"
        if not words(text) or _FACT.fullmatch(text) or (part.separator == "stop" and PLEASANTRY.fullmatch(text)):
            return "fact"
        first = text.split()[0]
        if _is_credit(text):
            return "credit"
        if part.separator == "credit":
            return "name"
        if is_variant(text) or _NUMBERED_PART.match(text):
            return "name"
        if part.separator in ("mark", "after") and is_variant(first) and first not in SMALL_WORDS:
            return "name"
        if _CAPACITY.fullmatch(text) or (is_detail_field(text) and self.after(part).startswith(f"{text}:")):
            return "reason"
        if part.separator != "mark" and (is_verdict(text) or self._is_translation(part)):
            return "fact"
        if is_sentence(text) or (first.lower() in CLAUSE_WORDS - {"is", "was"} and is_sentence(self.after(part))):
            return "reason"
        return "reason" if self._is_remark(part) else "name"

    def _is_remark(self, part: Part) -> bool:
        """Whether a few words after a dash are written as no subtitle is: in lower case, or as a short sentence."""
        if part.separator != "dash" or part.start < self.marked_end:
            return False
        if not has_case(part.text):
            return word_count(part.text) >= SHORTEST_REMARK
        if self.text[: part.start].islower():
            return False
        if is_title_case(part.text):
            return bool(_ADJECTIVES.match(self.after(part))) and is_sentence(self.after(part))
        return part.text.split()[0].islower() or part.text.startswith(("A ", "An ")) or part.text.endswith((".", "!"))

    def _is_translation(self, part: Part) -> bool:
        """Whether it is in brackets, and either it or the title is in Latin letters, and the other is not."""
        both = (self.text[: part.start], part.text)
        have_letters = all(any(map(str.isalpha, text)) for text in both)
        return part.separator == "bracket" and have_letters and sum(bool(_LATIN.search(text)) for text in both) == 1


def first_person(text: str) -> str:
    """The first of several names: `Ada Quill and Ben Marsh` gives `Ada Quill`."""
    return re.split(" and | & ", text)[0]


def _is_credit(text: str) -> bool:
    """Whether it starts as `by Ada Quill` does. One name alone may be more of a title, as in `Stand by Me`."""
    credit = _CREDIT.match(text)
    names = text[credit.end() :].split() if credit else []
    return any(is_person(" ".join(names[:length])) for length in (2, 3))


@lru_cache(_REMEMBERED)
def parsed(written: str) -> Entry:
    return Entry(written)


def readings(written: str) -> Iterator[Reading]:
    """What an entry may name, the longest first."""
    text = clean(written[:_LONGEST_ENTRY])
    mark = LIST_MARK.match(text)
    may_start_title = not mark or mark["weak"] or mark["bracketed"] or mark["hashed"]
    if may_start_title and "~~" not in text:
        yield Reading(text)
    if mark:
        yield from _readings(parsed(after_mark(mark)))
    if may_start_title:
        yield from _readings(parsed(text))


def _readings(entry: Entry) -> Iterator[Reading]:
    """The readings in which the title starts the entry, then those in which a label, an author or a brand does."""
    yield from entry.readings()
    if entry.parts and entry.parts[0].separator in ("dash", "colon", "comma", "mark"):
        rest = parsed(entry.after(entry.parts[0]))
        is_set_apart = rest.marked_end and all(part.separator != "mark" for part in rest.parts)
        is_no_title = not is_title_case(entry.head) if entry.field else is_person(entry.head) and not entry.marked_end
        is_sure = is_label(entry.head) or (is_set_apart and is_no_title)
        yield from rest.readings() if is_sure else _after_attribute(entry.head, rest)
    author, possessive, title = entry.text.replace("\u2019", "'").partition("'s ")
    if possessive:
        rest = parsed(title)
        yield from rest.readings() if rest.marked_end and is_person(author) else _after_attribute(author, rest)
    if author_first := _AUTHOR_BEFORE_QUOTE.match(entry.text):
        yield from parsed(entry.text[author_first.end() :]).readings()
    brand, space, model = entry.text.partition(" ")
    if space:
        yield from _after_attribute(brand, parsed(model))


def _after_attribute(attribute: str, rest: Entry) -> Iterator[Reading]:
    return (reading._replace(dropped=[attribute, *reading.dropped]) for reading in rest.readings())


def shown(written: str) -> str:
    """The entry without its marks and its reason, as a list of unknown titles should have it."""
    mark = LIST_MARK.match(written)
    entry = parsed(after_mark(mark) if mark and not mark["weak"] else written)
    if is_title_field(entry.field):
        entry = parsed(entry.after(entry.parts[0]))
    *_, shortest = (reading for reading in entry.readings() if not reading.dropped)
    return f"{shortest.title} ({shortest.year})" if shortest.year else shortest.title


def may_be_title(written: str) -> bool:
    """Whether an entry that the catalogue lacks is a name, and no question, label or sentence."""
    entry, title = parsed(written), shown(written)
    if not words(title) or is_label(title) or is_placeholder(title) or is_detail_field(entry.head):
        return False
    if entry.text.endswith("?") and not (entry.marked_end and is_title_case(title) and not entry.field):
        return False
    return bool(entry.marked_end) or not is_sentence(parsed(title).head)


def is_written_as_title(written: str) -> bool:
    """Whether it may be a title, and has the marks or the capitals of one. Only English titles need those."""
    has_capitals = is_title_case(parsed(shown(written)).head)
    return may_be_title(written) and (has_capitals or bool(parsed(written).marked_end) or not written.isascii())


def has_year_or_credit(written: str) -> bool:
    """Whether a year or an author follows its first words, which makes them a title."""
    entry = parsed(written)
    is_credited = any(_is_credit(part.text) for part in entry.parts[:1])
    return is_credited or any(reading.year for reading in entry.readings())
