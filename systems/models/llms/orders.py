"""Reads the order in which a model has put numbered candidates.

A reply is parsed as JSON or as Markdown. Each list, table, array and line of it that holds only candidates is an order,
unless the words that introduce it call it something else. The reply has one reading if these orders agree.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ...llm.structure import json_in, object_schema

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

Order = list[int]
"""Candidates' numbers, from 1, the best first."""
Numbers = Callable[[str], Sequence[int] | None]
"""For a title: the numbers of the candidates that have it, or None if the catalogue lacks it."""

_NO_CANDIDATE, _CONTRADICTION = -1, -2
"""The numbers that stand in an order for an item that was not offered, and for a number that does not fit its entry."""

_NAME = r"(?:(?:candidate|item|number|option) |#)"
_NUMBER = rf"(?:{_NAME}?\[\d{{1,3}}\]|{_NAME}?\d{{1,3}}(?!\w|\.\d))"
_SEPARATOR = r"(?: ?(?:>|->|=>|\u2192|&gt;) ?|,? (?:and |then )|[,;] ?| |(?<=\])(?=\[))"
_SEQUENCE = re.compile(
    rf"(?<![\w\[])(?:\[\d{{1,3}}(?:, ?\d{{1,3}})+\]|{_NUMBER}(?:{_SEPARATOR}{_NUMBER})*)", re.IGNORECASE
)
_ENTRY = re.compile(
    rf"(?:{_NAME}?\[(\d{{1,3}})\]|{_NAME}(\d{{1,3}})\b|(\d{{1,3}})(?=$| ?[.,:(\u2013\u2014-](?!\d)))(.*)", re.I
)
_SCORED = re.compile(r"\W*\d+\W+(?:(?:score|rating)\W+)?\d+(?:[./]\d+)?\W*$", re.IGNORECASE)
_OPENS_JSON = re.compile(r"\{|(?:^|(?<=: ))\[", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_CLOSES_A_SEQUENCE = re.compile(r"[.!]*$|,? (?:because|since)\b| \(")
_LEADS_UP = re.compile(r"(?::|\b(?:is|are|be|as))$")
_ANNOUNCES = re.compile(r"\b(?:rank|order|sort|best|answer|recommend|result|here|top)", re.IGNORECASE)
_DISOWNS = re.compile(
    r"\b(?:cannot|can['\u2019]t|won['\u2019]t|will not|unable|not able|sorry|example|format|such as|as in|e\.g"
    r"|reversed?|ascending|increasing|worst|least|lowest|random|original|unranked|unsorted|no particular)\b",
    re.IGNORECASE,
)
"""Words by which what follows is refused, is only an example, or may run the other way."""
_NEGATION = re.compile(r"\b(?:not|no|never|exclud\w+|avoid)\b|n['\u2019]t\b", re.IGNORECASE)
_RANK_LABEL = re.compile(
    r"^(?:(?:rank|position|place) (\d+)[:.]|(\d+)(?:st|nd|rd|th)(?: place)?[:.]|(\d+):(?= \[)) ", re.I | re.MULTILINE
)
"""A list's mark that Markdown does not know."""
_TURNED_DOWN = re.compile(r"[:\u2013\u2014-] (?:not|unsuitable)\b")
_BEST_FIRST = re.compile(r"\b(?:best|most|highest)\b[\w -]{0,30}?\bto (?:the )?(?:worst|least|lowest)\b", re.IGNORECASE)
_RETRACTION = re.compile(r"\b(?:actually|on second thoughts?|correction|wait)\b[^.\n]{0,80}\[\d", re.IGNORECASE)
_CANDIDATE_COLUMNS = ("title", "name", "candidate", "item", "id", "number", "index")
"""The columns or JSON fields that may name a candidate, the surest first."""
_RANK_COLUMNS = ("rank", "position", "place", "order")


def order_schema(size: int) -> str:
    """Services cannot hold a list to distinct values, so a number may still come twice."""
    number = {"type": "integer", "enum": list(range(1, size + 1))}
    ranking = {"type": "array", "items": number, "minItems": size, "maxItems": size}
    return json.dumps(object_schema({"ranking": ranking}))


def read_order(reply: str, size: int, numbers_of: Numbers) -> Order | None:
    """The one order that a reply gives of `size` candidates, or of some of them. None if it gives none, or two.

    What is no candidate is passed over, and a candidate that comes twice has its first place. A reply that has a
    number 0 may be counting from there, and is not read.
    """
    announced = list(_Reader(numbers_of, only_announced=True).orders(reply))
    if any(0 in order or _CONTRADICTION in order for order in announced) or _RETRACTION.search(reply):
        return None
    orders = [_of_candidates(order, size) for order in announced]
    longest = max(orders, key=len, default=[])
    # A list under any other heading, such as "Alternatively:", is a rival if it has the same candidates.
    others = (_of_candidates(order, size) for order in _Reader(numbers_of, only_announced=False).orders(reply))
    orders += [order for order in others if set(order) == set(longest)]
    return longest if longest and all(order == longest[: len(order)] for order in orders) else None


def _of_candidates(order: Order, size: int) -> Order:
    return list(dict.fromkeys(number for number in order if 1 <= number <= size))


class _Reader:
    """Finds the orders in a reply. With `only_announced`, a heading must say that what follows is the ranking."""

    def __init__(self, numbers_of: Numbers, *, only_announced: bool) -> None:
        self._numbers_of, self._only_announced = numbers_of, only_announced

    def orders(self, text: str) -> Iterator[Order]:
        from markdown_it.tree import SyntaxTreeNode

        value = json_in(text)
        if isinstance(value, dict | list):
            yield from self._of_json(value)
            return
        introduction = ""
        for block in SyntaxTreeNode(_markdown().parse(_RANK_LABEL.sub(r"\1\2\3. ", text))).children:
            if block.type in ("paragraph", "heading", "code_block"):
                lines = _lines(block)
                yield from self._of_paragraph(lines, introduction)
                introduction = f"{lines[-1]}:" if block.type == "heading" and lines else "".join(lines[-1:])
            elif self._introduces_answer(introduction):
                yield from self._of_block(block)
                introduction = ""

    def _of_paragraph(self, lines: Sequence[str], introduction: str) -> Iterator[Order]:
        """JSON may stand among its lines, without a fence."""
        text = "\n".join(lines)
        opening = _OPENS_JSON.search(text)
        start, end = opening.start() if opening else len(text), max(text.rfind("]"), text.rfind("}")) + 1
        value = json_in(text[start:end]) if text[end : end + 1] in ("", "\n") else None
        if not isinstance(value, dict | list):
            yield from self._of_lines(lines, introduction)
            return
        before = text[:start].strip().splitlines()
        yield from self._of_lines(before, introduction)
        if self._introduces_answer(before[-1] if before else introduction):
            yield from self._of_json(value)
        yield from self._of_lines(text[end:].strip().splitlines(), "")

    def _of_block(self, block: "SyntaxTreeNode") -> Iterator[Order]:
        if block.type == "fence":
            yield from self._of_paragraph(_lines(block), "")
        elif block.type == "table":
            header, *rows = (
                ["".join(_lines(cell)) for cell in row.children] for row in block.walk() if row.type == "tr"
            )
            yield from self._of_rows([dict(zip(header, row, strict=True)) for row in rows])
        elif block.type in ("ordered_list", "bullet_list"):
            entries = ["".join(_lines(item)[:1]) for item in block.children]
            marks = [int(item.info) for item in block.children if item.info]
            for order in self._of_entries(entries, is_numbered=bool(marks)):
                # Marks that do not rise are no ranks, and so must be the candidates' own numbers.
                yield order if marks in (sorted(marks), order) else [_CONTRADICTION]

    def _of_json(self, value: dict[str, Any] | list[Any]) -> Iterator[Order]:
        if isinstance(value, dict):
            for key, field in value.items():
                if self._introduces_answer(f"{key.replace('_', ' ')}:") and isinstance(field, list | str):
                    yield from self._of_json(field) if isinstance(field, list) else self._of_lines([field], "")
        elif value and all(isinstance(entry, dict) for entry in value):
            yield from self._of_rows(value)
        else:
            yield from self._of_entries([str(entry) for entry in value], is_numbered=True)

    def _of_rows(self, given: Sequence[Mapping[str, Any]]) -> Iterator[Order]:
        """The rows must stand in the order of any ranks or scores that they have."""
        rows = [{key.lower(): str(value) for key, value in row.items()} for row in given]
        columns = {key: [row.get(key, "") for row in rows] for key in (rows[0] if rows else ())}
        for key, cells in columns.items():
            if key in _RANK_COLUMNS or key in ("score", "rating"):
                figures = [float(match[0]) for cell in cells if (match := re.match(r"\d+(\.\d+)?", cell))]
                if figures != sorted(figures, reverse=key not in _RANK_COLUMNS):
                    return
        for name in _CANDIDATE_COLUMNS:
            if cells := next((cells for key, cells in columns.items() if name in re.split(r"[ _]", key)), []):
                yield from self._of_entries(cells, is_numbered=True)
                return

    def _of_lines(self, lines: Sequence[str], introduction: str) -> Iterator[Order]:
        """A line has a whole sequence, or is one entry of a list without marks, or is prose."""
        for is_entry, group in groupby(lines, self._is_entry):
            run = list(group)
            if is_entry and self._introduces_answer(introduction):
                yield from self._of_entries(run, is_numbered=False)
            for line in () if is_entry else run:
                yield from self._of_line(line, introduction)
                introduction = line

    def _is_entry(self, line: str) -> bool:
        if (sequence := _SEQUENCE.match(line)) and len(re.findall(r"\d+", sequence[0])) > 1:
            return False
        if len(re.findall(r"\[\d+\]", line)) > 1 or self._titles_in_a_row(line):
            return False
        entry = _ENTRY.fullmatch(line)
        return self._numbers_of(line) is not None or bool(entry and self._may_follow_a_number(entry[4]))

    def _may_follow_a_number(self, rest: str) -> bool:
        """A title, or a reason that is set off. In "[3] is a poor fit", the number is only a sentence's subject."""
        return not rest.strip()[:1].isalpha() or self._numbers_of(rest.strip()) is not None

    def _of_line(self, line: str, introduction: str) -> Iterator[Order]:
        label, _, rest = line.partition(": ")
        for before, titles in ((introduction, line), (f"{label}:", rest)):
            if (entries := self._titles_in_a_row(titles)) and self._introduces_answer(before):
                yield from self._of_entries(entries, is_numbered=True)
                return
        for sentence in _SENTENCE_END.split(line):
            sequence = max(_SEQUENCE.finditer(sentence), key=lambda match: len(match[0]), default=None)
            if sequence and self._is_answer(sentence, sequence, introduction):
                yield [int(number) for number in re.findall(r"\d+", sequence[0])]
            introduction = ""

    def _titles_in_a_row(self, text: str) -> list[str]:
        """The entries of "Heat > Up > Alien" or "[2] Heat, [1] Up", or none."""
        for separator in (r">|\u2192", ";", ","):
            entries = [entry.strip() for entry in re.split(separator, text)]
            titles = (re.sub(r"^\[\d+\] ", "", entry) for entry in entries)
            are_titles = len(entries) > 1 and all(self._numbers_of(title) is not None for title in titles)
            if are_titles and not all(map(_SEQUENCE.fullmatch, entries)):
                return entries
        return []

    def _of_entries(self, entries: Sequence[str], *, is_numbered: bool) -> Iterator[Order]:
        """A list without ranks is no ranking if it scores the candidates, or goes through them as they were shown."""
        are_numbers = all(entry.isdecimal() for entry in entries)
        numbers = [self._number(entry, is_number=are_numbers) for entry in entries]
        order = [_NO_CANDIDATE if number is None else number for number in numbers]
        has_remarks = len(order) > 1 and not all(map(_SEQUENCE.fullmatch, entries))
        is_survey = has_remarks and order == list(range(1, len(order) + 1))
        if is_numbered or not (is_survey or any(map(_SCORED.match, entries)) or _TURNED_DOWN.search(entries[0])):
            yield order

    def _number(self, entry: str, *, is_number: bool = False) -> int | None:
        """The number of the candidate that an entry names. Among titles, a bare number may be a title too."""
        numbered = _ENTRY.fullmatch(entry)
        titled = None if numbered and (is_number or not numbered[3]) else self._numbers_of(entry)
        if titled is not None:
            return titled[0] if len(titled) == 1 else _NO_CANDIDATE
        if not numbered or not self._may_follow_a_number(numbered[4]):
            return None
        number = int(numbered[1] or numbered[2] or numbered[3])
        title = numbered[4].strip(" .:\u2013\u2014-")
        namesakes = self._numbers_of(title) if title else None
        return _CONTRADICTION if namesakes and number not in namesakes else number

    def _is_answer(self, sentence: str, sequence: re.Match[str], introduction: str) -> bool:
        """Whether a sentence gives its sequence of numbers as the ranking, and ends with it."""
        before, after = sentence[: sequence.start()].strip(), sentence[sequence.end() :]
        if not _CLOSES_A_SEQUENCE.match(after) or (after.startswith(" (") and _disowns(after)):
            return False
        if not before:
            return self._introduces_answer(introduction)
        if sequence[0].isdecimal() or re.search(r"\[\d+\]", before):  # a count, or the end of something else
            return False
        if ">" in sequence[0]:
            return not _disowns(before)
        return _LEADS_UP.search(before) is not None and self._introduces_answer(f"{before}:")

    def _introduces_answer(self, text: str) -> bool:
        """Whether the answer may follow these words."""
        sentence = _SENTENCE_END.split(text)[-1]
        is_other_heading = self._only_announced and sentence.endswith(":") and not _ANNOUNCES.search(sentence)
        return not (is_other_heading or _disowns(sentence))


def _disowns(text: str) -> bool:
    """A negation does so only in the clause that leads up to an order, and not in a finished sentence."""
    last_clause = re.split(r"[,.!?]", text)[-1]
    return bool(_DISOWNS.search(_BEST_FIRST.sub("", text)) or _NEGATION.search(last_clause))


def _lines(block: "SyntaxTreeNode") -> list[str]:
    """The lines of a block, or of the first paragraph in it, without emphasis."""
    text = next((node.content for node in block.walk() if node.type in ("inline", "fence", "code_block")), "")
    return [" ".join(line.split()) for line in re.sub(r"[*`]", "", text).splitlines() if line.strip()]


@cache
def _markdown() -> "MarkdownIt":
    """A parser of blocks alone. Without references, "[3]: Heat" stays a line of text."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "inline"])
