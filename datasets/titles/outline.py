"""A reply as a tree: its headings, lines, list items, table rows and JSON values, each under what introduces it."""

import json
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any

from .keys import ROMAN
from .markup import LIST_MARK, after_mark, markdown, number_of
from .vocabulary import is_label, is_title_field

if TYPE_CHECKING:
    from markdown_it.token import Token

LINE, BULLET, NUMBERED, ROW, ARRAY, VALUE, KEY = "line", "bullet", "numbered", "row", "array", "value", "key"
"""The styles of nodes. A heading's style is its tag, such as `h2`."""
_LONE_MARK = re.compile(r"^( {0,8}(?:\d{1,3}[.)]|-)) *\r?\n +(?=[^\W\d])", re.MULTILINE)
"""A list mark whose item starts on the next line."""
_HTML_BREAK = re.compile(r"<br ?/?>(?![^\n|]{0,500}\|)")
"""A `<br>` that is in no table's cell."""
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\ufffc\ufeff\u200b]")
"""A terminal's colours, and characters of no width."""
_FENCE = re.compile(r"\s*(?:```|~~~)\w*\s*")
_NUMBER_IN_LINE = re.compile(r"(?<![^\s,;:])(?:\*\*|\()?(\d{1,3})[.)](?:\*\*)?\s")
_LINE_START = r"(?P<start> *(?:#+ )?)"
_COUNTERS: Sequence[tuple[re.Pattern[str], Sequence[str]]] = (
    (
        re.compile(
            _LINE_START + r"(?:Rank #?)?(?P<label>\d+)(?:st|nd|rd|th)?(?:[.:)]\s*(?!\d)|\s+(?:[-\u2013\u2014]\s)?)"
        ),
        [str(number) for number in range(1, 101)],
    ),
    (re.compile(_LINE_START + r"\(?(?P<label>[A-Za-z])[.)]\s+"), string.ascii_lowercase),
    (re.compile(_LINE_START + r"(?P<label>\w)、"), "一二三四五六七八九十"),
    (re.compile(_LINE_START + r"(?P<label>[IVXivx]+)[.)]\s+"), ROMAN.split()),
)
_JSON_START = re.compile(r"(?:[\[{]\s*){1,4}[\"']")
_JSON_PIECE = re.compile(r"\"(?:[^\"\\\n]|\\.)*(?P<closing>\"?)|[\[\]{}]")
_PLACEHOLDER = re.compile("\ufffc(\\d+)\ufffc")
"""The mark that stands for a piece of JSON while the Markdown around it is parsed."""
_MOST_LINES = 2000
"""The lines that are read of a reply. They hold a hundred titles with their details."""
_DEEPEST_JSON = 8
_LONGEST_REPAIR = 20_000
"""The most characters of JSON to repair. Repairing JSON takes more than linear time."""


@dataclass(eq=False)
class Node:
    style: str
    text: str = ""
    number: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """The cells of a table's row or of a JSON object, by name."""
    children: list["Node"] = field(default_factory=list)

    def descendants(self) -> Iterator["Node"]:
        """All nodes under this one, in the reply's order."""
        for child in self.children:
            yield child
            yield from child.descendants()

    @property
    def is_heading(self) -> bool:
        return re.fullmatch(r"h\d", self.style) is not None


def outline(reply: str) -> list[Node]:
    """The nodes at the top level."""
    text = _HTML_BREAK.sub("\n", _UNSEEN.sub("", reply).replace("<li>", "\n- "))
    lines = _LONE_MARK.sub(r"\1 ", text).splitlines()[:_MOST_LINES]
    lines = [line.replace("```", " ") for line in lines if line.strip() and not _FENCE.fullmatch(line)]
    text, values = _without_json("\n".join(lines))
    tokens: list[Token] = []
    markdown().block.parse(_as_markdown(text.splitlines()), markdown(), {}, tokens)
    return _nested(list(_blocks(iter(tokens), values)))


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
    """The place after the bracket that closes the JSON at `start`. If it is cut off, after its last whole text."""
    depth, end = 0, start + 1
    for piece in _JSON_PIECE.finditer(text, start):
        depth += (piece[0] in "[{") - (piece[0] in "]}")
        end = end if piece["closing"] == "" else piece.end()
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
    """The lines with Markdown's own list marks, and with each line as a block, since a chat shows every line break."""
    lines = _with_numbers_at_starts(lines)
    written = []
    for before, line in pairwise(["", *_with_table_heads(_with_counters_as_numbers(lines))]):
        mark = LIST_MARK.match(line)
        if mark and not mark["weak"] and (number := number_of(mark)) is not None:
            line = f"{mark['indent']}{mark['heading'] or ''}{number}. {after_mark(mark)}"
        elif mark and not mark["weak"] and not mark["heading"]:
            line = f"{mark['indent']}- {after_mark(mark)}"
        is_next_row = "|" in before and "|" in line
        written.append(line if is_next_row else f"\n{line}")
    return "\n".join(written)


def _with_numbers_at_starts(lines: Sequence[str]) -> list[str]:
    """A list may stand on one line. Its `1.` may come after other words, or have been the end of the prompt."""
    marks = enumerate(map(LIST_MARK.match, lines))
    numbered = [(place, number) for place, mark in marks if mark and (number := number_of(mark))]
    if numbered and numbered[0][1] > 1:
        place, number = numbered[0]
        start = [part for line in lines[:place] for part in _split_at_numbers(line, fewest=number - 1)]
        first = next((at for at, line in enumerate(start) if not line.rstrip("* ").endswith(":")), None)
        if len(start) == place and number == 2 and first is not None and not LIST_MARK.match(start[first]):
            start[first] = f"1. {start[first]}"
        return [*start, *lines[place:]]
    return list(lines) if len(numbered) > 1 else [part for line in lines for part in _split_at_numbers(line, fewest=2)]


def _with_counters_as_numbers(lines: Sequence[str]) -> list[str]:
    """`b)`, `II.`, `2nd:`, `Rank 2:` or a bare `2` may start a title. They are list marks if the lines count up."""
    numbered = list(lines)
    for counter, labels in _COUNTERS:
        counted: dict[int, re.Match[str]] = {}
        for place, line in enumerate(numbered):
            match = counter.match(line)
            if match and len(counted) < len(labels) and match["label"].lower() == labels[len(counted)]:
                counted[place] = match
        if len(counted) > 1:
            for number, (place, match) in enumerate(counted.items(), start=1):
                numbered[place] = f"{match['start']}{number}. {match.string[match.end() :]}"
    return numbered


def _with_table_heads(lines: Sequence[str]) -> Iterator[str]:
    """Rows between bars are a table also without the rule under their headings, and without headings."""
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if "|" in before or not (line.startswith("|") and after.startswith("|")) or not after.strip("|:- "):
            yield line
            continue
        cells = line.strip("| ").split("|")
        rule = "|-" * len(cells) + "|"
        yield from (line, rule) if any(map(is_title_field, cells)) else (rule.replace("-", " "), rule, line)


def _split_at_numbers(line: str, *, fewest: int) -> list[str]:
    """`1. Up 2. Heat 3. Alien` as three lines."""
    starts: list[int] = []
    for match in _NUMBER_IN_LINE.finditer(line):
        if int(match[1]) == len(starts) + 1:
            starts.append(match.start())
    if len(starts) < fewest:
        return [line]
    return [
        re.sub(r" (?:and|or) $", "", line[start:end]).strip(" ,;") for start, end in pairwise([0, *starts, len(line)])
    ]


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
            value = values[int(piece)]
            yield from [Node(ARRAY, children=_from_json(value))] if isinstance(value, list) else _from_json(value)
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
    names = [name or str(place) for place, name in enumerate(rows[0])]
    return (Node(ROW, fields=dict(zip(names, row, strict=True))) for row in rows[1:])


def _from_json(value: Any, depth: int = 0) -> list[Node]:
    """An object with a title is a row. Any other object's keys introduce their values.

    Beside an array such as `recommendations`, the other values are no answer.
    """
    if depth > _DEEPEST_JSON:
        return []
    if isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], list):
            return _from_json(value[0], depth + 1)
        return [node for part in value[:_MOST_LINES] for node in _element(part, depth + 1)]
    if not isinstance(value, dict):
        return [Node(VALUE, "" if value is None else str(value))]
    if all(name[-1:].isdigit() for name in value) and len({name.rstrip(string.digits) for name in value}) == 1:
        return _from_json(list(value.values()), depth + 1)
    lists = {name: part for name, part in value.items() if isinstance(part, list) and is_label(_spaced(name))}
    if not lists and any(is_title_field(_spaced(name)) and isinstance(part, str) for name, part in value.items()):
        return _element(value, depth)
    if any(is_title_field(_spaced(name)) for name in lists):
        value = lists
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
