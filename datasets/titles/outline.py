"""A reply as a tree: its headings, lines, list items, table rows and JSON values, each under what introduces it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any

from .markup import LIST_MARK, after_mark, markdown, number_of
from .vocabulary import is_title_field

if TYPE_CHECKING:
    from markdown_it.token import Token

LINE, BULLET, NUMBERED, ROW, VALUE, KEY = "line", "bullet", "numbered", "row", "value", "key"
"""The styles of nodes. A heading's style is its tag, such as `h2`."""
_NEXT_SPEAKER = re.compile(r"\s*(?:\[\||<\||###\s*(?:human|user)|(?:user|human|seeker|customer):)", re.IGNORECASE)
_FENCE = re.compile(r"\s*(?:```|~~~)\w*\s*")
_NUMBER_IN_LINE = re.compile(r"(?<![^\s,;:])(\d{1,3})[.)]\s")
_JSON_START = re.compile(r"(?:[\[{]\s*){1,4}[\"']")
_JSON_PIECE = re.compile(r"\"(?:[^\"\\\n]|\\.)*\"|[\[\]{}]")
_PLACEHOLDER = re.compile("\ufffc(\\d+)\ufffc")
"""It stands for a piece of JSON while the Markdown around it is parsed."""
_MOST_LINES = 2000
"""They hold a hundred titles with their details. The rest is not read."""
_DEEPEST_JSON = 8
_LONGEST_REPAIR = 20_000
"""In characters. Repairing JSON takes more than linear time."""


@dataclass(eq=False)
class Node:
    style: str
    text: str = ""
    number: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """The cells of a table's row or of a JSON object, by name."""
    children: list["Node"] = field(default_factory=list)

    @property
    def is_heading(self) -> bool:
        return re.fullmatch(r"h\d", self.style) is not None


def outline(reply: str) -> list[Node]:
    """The nodes at the top level."""
    text, values = _without_json("\n".join(_own_lines(reply.replace("\ufffc", "").replace("<li>", "\n- "))))
    tokens: list[Token] = []
    markdown().block.parse(_as_markdown(text.splitlines()), markdown(), {}, tokens)
    return _nested(list(_blocks(iter(tokens), values)))


def _own_lines(reply: str) -> Iterator[str]:
    """After their list, some models go on to invent the next turns of the chat."""
    has_listed = False
    for line in reply.splitlines()[:_MOST_LINES]:
        if has_listed and _NEXT_SPEAKER.match(line):
            return
        has_listed = has_listed or bool(LIST_MARK.match(line))
        if line.strip() and not _FENCE.fullmatch(line):
            yield line.replace("```", " ")


def _without_json(text: str) -> tuple[str, list[Any]]:
    """The text with a placeholder for each array or object, and their values."""
    kept, values, end = [], list[Any](), 0
    while start := _JSON_START.search(text, end):
        kept.append(text[end : start.start()])
        end = _end_of_json(text, start.start())
        written = text[start.start() : end]
        value = None if text.startswith("(", end) else _parsed(written)  # else it is the text of a link
        if value:
            values.append(value)
        kept.append(f"\ufffc{len(values) - 1}\ufffc" if value else written)
    return "".join([*kept, text[end:]]), values


def _end_of_json(text: str, start: int) -> int:
    """After the bracket that closes it. One that was cut off ends after its last whole text."""
    depth, end = 0, start + 1
    for piece in _JSON_PIECE.finditer(text, start):
        depth += (piece[0] in "[{") - (piece[0] in "]}")
        end = piece.end()
        if depth == 0:
            break
    return end


def _parsed(written: str) -> Any:
    """Python's quotation marks, a comma too many and a missing end are put right."""
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        import json_repair

    try:
        return json_repair.loads(written) if len(written) <= _LONGEST_REPAIR else None
    except (ValueError, RecursionError):
        return None


def _as_markdown(lines: Sequence[str]) -> str:
    """With Markdown's own list marks, and with each line as a block, since a chat shows every line break."""
    if sum(bool(mark and number_of(mark)) for mark in map(LIST_MARK.match, lines)) <= 1:
        lines = [part for line in lines for part in _split_at_numbers(line)]
    written, last_number = [], 0
    for before, line in pairwise(["", *lines]):
        if mark := LIST_MARK.match(line):
            number = number_of(mark)
            if number is None and not mark["heading"]:
                line = f"{mark['indent']}- {after_mark(mark)}"
            elif number is not None and not (mark["weak"] and number not in (1, last_number + 1)):
                line, last_number = f"{mark['indent']}{mark['heading'] or ''}{number}. {after_mark(mark)}", number
        is_next_row = "|" in before and "|" in line
        written.append(line if is_next_row else f"\n{line}")
    return "\n".join(written)


def _split_at_numbers(line: str) -> list[str]:
    """`1. Up 2. Heat 3. Alien` as three lines."""
    starts: list[int] = []
    for found in _NUMBER_IN_LINE.finditer(line):
        if int(found[1]) == len(starts) + 1:
            starts.append(found.start())
    if len(starts) < 2:
        return [line]
    return [line[start:end].strip(" ,;") for start, end in pairwise([0, *starts, len(line)])]


def _blocks(tokens: Iterator["Token"], values: Sequence[Any]) -> Iterator[Node]:
    """The blocks up to the end of the list item that they are in, or else of the reply."""
    style = LINE
    for token in tokens:
        if token.type == "list_item_close":
            return
        if token.type == "list_item_open":
            blocks = list(_blocks(tokens, values))
            first = blocks.pop(0) if blocks and (blocks[0].style == LINE or blocks[0].is_heading) else Node(LINE)
            number = int(token.info) if token.info else None
            item = Node(BULLET if number is None else NUMBERED, first.text, number)
            item.children = [*first.children, *_nested(blocks)]
            yield item
        elif token.type == "table_open":
            yield from _rows(tokens)
        elif token.type in ("heading_open", "paragraph_open"):
            style = token.tag if token.type == "heading_open" else LINE
        elif token.type == "inline":
            for line in token.content.splitlines():
                yield from _line(style, line.strip(), values)


def _line(style: str, text: str, values: Sequence[Any]) -> Iterator[Node]:
    mark = LIST_MARK.match(text) if style != LINE else None
    if mark and not mark["weak"]:
        yield Node(style, after_mark(mark), number_of(mark))
        return
    for place, piece in enumerate(_PLACEHOLDER.split(text)):
        if place % 2:
            yield from _from_json(values[int(piece)])
        elif piece.strip(" ,`"):
            yield Node(style, piece.strip())


def _rows(tokens: Iterator["Token"]) -> Iterator[Node]:
    rows: list[list[str]] = []
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
    return (Node(ROW, fields=dict(zip(rows[0], row, strict=True))) for row in rows[1:])


def _from_json(value: Any, depth: int = 0) -> list[Node]:
    """An object with a title is a row. Any other object's keys introduce their values."""
    if depth > _DEEPEST_JSON:
        return []
    if isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], list):
            return _from_json(value[0], depth + 1)
        return [node for part in value for node in _element(part, depth + 1)]
    if not isinstance(value, dict):
        return [Node(VALUE, "" if value is None else str(value))]
    if all(name.isdecimal() for name in value):
        return _from_json(list(value.values()), depth + 1)
    if any(is_title_field(_spaced(name)) and isinstance(part, str) for name, part in value.items()):
        lists = {name: part for name, part in value.items() if is_title_field(_spaced(name)) and isinstance(part, list)}
        if not lists:
            return _element(value, depth)
    return [Node(KEY, _spaced(name), children=_under_key(part, depth + 1)) for name, part in value.items()]


def _under_key(value: Any, depth: int) -> list[Node]:
    """A single text is no list, and is read as a line of the reply."""
    return [Node(LINE, value)] if isinstance(value, str) else _from_json(value, depth)


def _element(value: Any, depth: int) -> list[Node]:
    """One element of an array."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return _from_json(value, depth)
    named = {_spaced(str(name)): part for name, part in value.items() if part is not None}
    cells = {name: str(part) for name, part in named.items() if not isinstance(part, dict | list)}
    inside = {name: part for name, part in named.items() if name not in cells}
    return [Node(ROW, fields=cells, children=_from_json(inside, depth + 1))]


def _spaced(name: str) -> str:
    """`movieTitle` as `movie title`."""
    return re.sub(r"^([a-z]+)(?=[A-Z][a-z]+$)", r"\1 ", name).lower()


def _nested(blocks: Sequence[Node]) -> list[Node]:
    """Each block under the heading, line or numbered item that it belongs to, however it was indented."""
    next_numbers: list[int | None] = []
    number = None
    for block in reversed(blocks):
        next_numbers.append(number)
        number = None if block.is_heading else block.number if block.style == NUMBERED else number
    root = Node("h0")
    path = [root]
    for block, next_number in zip(blocks, reversed(next_numbers), strict=True):
        if block.style == NUMBERED:  # it goes on with an open list, whatever stands between
            path = list(takewhile(lambda node: node.style != NUMBERED, path))
        while not _holds(path[-1], block, next_number):
            path.pop()
        path[-1].children.append(block)
        path.append(block)
    return root.children


def _holds(parent: Node, block: Node, next_number: int | None) -> bool:
    """`next_number` is that of the next numbered item. All between two items of one list belongs to the first."""
    if parent.is_heading:
        return not block.is_heading or block.style > parent.style
    if block.is_heading or block.style == parent.style:
        return False
    if parent.style == NUMBERED:
        return block.style == BULLET or next_number == (parent.number or 0) + 1
    return parent.style == LINE
