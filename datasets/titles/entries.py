"""One entry of a list, as an LLM writes it: which part of it may be the title, and which year it gives."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text import clean

LIST_MARK = re.compile(
    r"\s*(?:#+\s*)?(?:\*\*)?(?:(?P<number>[#(\[]?\d{1,3}(?:[.):\]](?!\d)|\s+-(?=\s))|#\d{1,3})|[-*+•·\u2013]\s)\s*"
)
MARKED = re.compile(
    r"\*\*(.+?)\*\*|__(.+?)__|\*([^*]+)\*|(?<!\w)_([^_]+)_(?!\w)|`([^`]+)`|\[([^\]]+)\]\([^)]*\)"
    r"|\"([^\"]+)\"|“([^”]+)”|„([^“”]+)[“”]|«([^»]+)»|「([^」]+)」|『([^』]+)』|《([^》]+)》"
    r"|(?<!\w)['\u2018](\S.*?)['\u2019](?!\w)"
)
"""Text in emphasis, quotation marks or a link. Exactly one group matches."""
SEPARATOR = re.compile(r"\s+-+\s+|\s*[\u2013\u2014]\s*|:\s+|\s+\|\s+|[,;]\s+|(?<=\w\w\w)\.\s+|\s*[(\[]")
SMALL_WORDS = frozenset(
    {"a", "an", "the", "and", "or", "but", "nor", "of", "in", "on", "at", "to", "for", "from", "with", "by", "as", "vs"}
    | {"into", "over", "upon", "up", "de", "la", "le", "du", "von", "van", "der"}
)
"""Those that a title leaves in lower case."""
_YEAR = re.compile(r"\s*[(\[][^()\[\]]*?(?<!\d)(1[89]\d\d|20\d\d)(?!\d)[^()\[\]]*[)\]]")
_BARE_YEAR = re.compile(r"(?:,| -| from)\s+(1[89]\d\d|20\d\d)(?=$|[.,:]| -)")
_CLAUSE = re.compile(r" (?:(?:directed )?by [A-Z]\S+ [A-Z]|(?:is|was|because|which|starring|featuring|for its) )")
_SHORTEST_SENTENCE = 6
_LONGEST_ENTRY = 500


class Reading(NamedTuple):
    title: str
    year: int | None = None


def readings(entry: str) -> Iterator[Reading]:
    """What the entry may name, the longest first. None of them drops a subtitle, which would name another film."""
    text = clean(entry[:_LONGEST_ENTRY])
    yield Reading(text)
    if mark := LIST_MARK.match(text):
        text = text[mark.end() :]
        text = f"**{text}" if "**" in mark[0] and text.count("**") % 2 else text
        yield Reading(text)
    year = _year(text)
    marked = MARKED.match(text)
    if marked and not text[marked.end() :].lstrip()[:1].isupper():  # else only part of the title is marked
        text = inner(marked).rstrip(":,")
    dated = _YEAR.search(text)
    text = text[: dated.start()] if dated and dated.start() else text
    yield Reading(text, year)
    end = _start_of_reason(text)
    for separator in reversed([*SEPARATOR.finditer(text, end)]):
        yield Reading(text[: separator.start()], year)
    yield Reading(text[:end], year)
    if bare := _BARE_YEAR.search(text):
        yield Reading(text[: bare.start()], int(bare[1]))


def inner(marked: re.Match[str]) -> str:
    """The text inside a match of `MARKED`."""
    return next(group for group in marked.groups() if group is not None)


def shown(entry: str) -> str:
    """The entry without its marks and its reason, as a list of unknown titles should have it."""
    *_, last = readings(entry)
    title = last.title.strip(' *"“”')
    return f"{title} ({last.year})" if last.year else title


def _year(text: str) -> int | None:
    """The year that follows the title. One in the reason may be another film's."""
    dated = _YEAR.search(text)
    return int(dated[1]) if dated and 0 < dated.start() <= _start_of_reason(text) else None


def _start_of_reason(text: str) -> int:
    """Where the first part starts that is in brackets, or that reads as a sentence and not as a subtitle."""
    clause = _CLAUSE.search(text)
    end = clause.start() if clause else len(text)
    separators = [*SEPARATOR.finditer(text)]
    for separator, following in zip(separators, [*separators[1:], None], strict=False):
        if not 0 < separator.start() < end:
            continue
        part = text[separator.end() : following.start() if following else None]
        if separator[0].strip() in ("(", "[") or _is_sentence(part, text[: separator.start()]):
            return separator.start()
    return end


def _is_sentence(part: str, title: str) -> bool:
    """Where the title has no capitals either, only its length can tell."""
    found = part.split()
    if title.islower():
        return len(found) >= _SHORTEST_SENTENCE
    return any(word.islower() and word.strip(".") not in SMALL_WORDS for word in found)
