"""The marks within one line of a reply: its number or bullet, and the emphasis or quotation marks around a title."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ..text import clean

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LIST_MARK = re.compile(
    r"(?P<indent>\s*)(?P<heading>#+\s+)?(?P<bold>\*\*)?(?:"
    r"(?P<number>\d{1,3})(?:[.)\uff0e\uff09、](?!\d)|\ufe0f?\u20e3|(?P<weak>:(?!\d)|\s+[-\u2013\u2014](?=\s)))"
    r"|(?:#|No\. ?)(?P<hashed>\d{1,3})\b(?:[.:)]|\s+-(?=\s))?|[(\[\uff08](?P<bracketed>\d{1,3})[)\]\uff09]"
    r"|(?P<circled>[①-⑳])|[-*+\u2013\u2014]\s(?:\[[ x]\]\s)?|[•·・●◦▪‣]"
    r")\s*(?(bold)(?P<closed>\*\*\s+)?)"
)
"""A bullet or a number, also in forms that Markdown does not have. A `weak` one may be the start of a title."""
MARKED = re.compile(
    r"\*\*(.+?)\*\*|__(.+?)__|\*([^*]+)\*|(?<!\w)_([^_]+)_(?!\w)|`([^`]+)`|\[([^\]]+)\]\([^)]*\)"
    r"|(?<!\d)\"([^\"]+)\"|“([^”]+)”|„([^“”]+)[“”]|«([^»]+)»|「([^」]+)」|『([^』]+)』|《([^》]+)》|〈([^〉]+)〉"
    r"|(?<!\w)['\u2018](\S.*?)['\u2019](?!\w)"
)
"""Text in emphasis, quotation marks or a link. Exactly one group matches."""
PICTURES = "\u2190-\u21ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff"
"""Emoji and arrows, for use between square brackets."""
_LEADING_PICTURES = re.compile(rf"^(\*\*)?[{PICTURES}\s]+")
_INLINE_MARKUP = re.compile(r"[*_`\[<\\~]")
_EMPHASIS_TAG = re.compile(r"<(/?)(?:b|i|em|strong)>")


@cache
def markdown() -> "MarkdownIt":
    """A parser of chat replies, in which neither an indent makes code nor a rule makes a heading."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return parser.disable(["code", "lheading", "html_block", "reference"])


def inner(marked: re.Match[str]) -> str:
    """The text inside a match of `MARKED`."""
    return next(group for group in marked.groups() if group is not None)


def number_of(mark: re.Match[str]) -> int | None:
    """The number in a match of `LIST_MARK`, or None for a bullet."""
    if mark["circled"]:
        return ord(mark["circled"]) - ord("①") + 1
    digits = mark["number"] or mark["hashed"] or mark["bracketed"]
    return int(digits) if digits else None


def after_mark(mark: re.Match[str]) -> str:
    """The rest of the line. Of `**1. Heat**`, that is `**Heat**`."""
    return ("**" if mark["bold"] and not mark["closed"] else "") + mark.string[mark.end() :]


def simplified(line: str) -> str:
    """The line with `**` around each emphasis, link and piece of code, and no other Markdown or struck-out text."""
    if _INLINE_MARKUP.search(line):
        pieces, depth, is_struck = [], 0, False
        for token in markdown().parseInline(line)[0].children or ():
            nesting = token.nesting
            if tag := token.type == "html_inline" and _EMPHASIS_TAG.fullmatch(token.content):
                nesting = -1 if tag[1] else 1
            if token.tag == "s":
                is_struck = nesting > 0
            elif nesting:
                pieces.append("**" if 0 in (depth, depth + nesting) and not is_struck else "")
                depth += nesting
            elif token.type == "text" and not is_struck:
                pieces.append(token.content)
            elif token.type == "code_inline" and not is_struck:
                pieces.append(token.content if depth else f"**{token.content}**")
            else:
                pieces.append(" ")
        line = "".join(pieces)
    return _LEADING_PICTURES.sub(r"\1", clean(line))
