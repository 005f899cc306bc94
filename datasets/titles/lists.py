"""Finds the list in an LLM's reply, whatever stands around it."""

import json
import re
from collections.abc import Callable, Sequence

from ..reasoning import without_reasoning
from .entries import LIST_MARK, MARKED, inner

IsKnown = Callable[[str], bool]

_NEXT_SPEAKER = re.compile(r"^\s*(?:\[\||<\||###\s*(?:human|user)|(?:user|human|seeker|customer):)", re.IGNORECASE)
_JSON = re.compile(r"\[\s*[\"{].*\]", re.DOTALL)
_DASH = re.compile(r"\s+(?:-+|[\u2013\u2014|])\s+")
_TITLE_FIELDS = ("title", "name", "movie", "film", "item", "product", "id")
_YEAR_AFTER = re.compile(r"\s*\(\d{4}\)")
_FEWEST_FOR_A_LAYOUT, _SHARE_WITH_A_LAYOUT = 3, 0.8
_LONGEST_REPLY = 100_000


def entries(reply: str, is_known: IsKnown) -> list[str]:
    """The entries of the reply's list, in order. `is_known` only settles how the reply is laid out."""
    lines = _own_lines(without_reasoning(reply[:_LONGEST_REPLY]).text)
    text = "\n".join(lines)
    found = _from_json(text) or _from_table(lines) or _from_marks(lines, is_known) or _from_prose(lines, is_known)
    return _without_notes([entry.strip() for entry in found if entry.strip()], is_known)


def _own_lines(reply: str) -> list[str]:
    """After their list, some models go on to invent the next turns of the chat."""
    lines: list[str] = []
    for line in reply.splitlines():
        if _NEXT_SPEAKER.match(line) and any(map(LIST_MARK.match, lines)):
            break
        if line.strip() and not line.lstrip().startswith("```"):
            lines.append(line)
    return lines


def _from_json(text: str) -> list[str]:
    """A list of texts, or of objects with a title."""
    try:
        values = json.loads(found[0]) if (found := _JSON.search(text)) else []
    except (ValueError, RecursionError):
        return []
    return [_titled(value) if isinstance(value, dict) else str(value) for value in values]


def _titled(fields: dict[str, object]) -> str:
    named = {name.lower().strip("* "): value for name, value in fields.items()}
    titles = (value for field in _TITLE_FIELDS for name, value in named.items() if field in name.split() and value)
    title = str(next(titles, ""))
    return f"{title} ({named['year']})" if title and named.get("year") else title


def _from_table(lines: Sequence[str]) -> list[str]:
    """A Markdown table with a column of titles."""
    rows = [[cell.strip() for cell in line.strip(" |").split("|")] for line in lines if line.lstrip().startswith("|")]
    found = [_titled(dict(zip(rows[0], row, strict=False))) for row in rows[2:]]
    return found if any(found) else []


def _from_marks(lines: Sequence[str], is_known: IsKnown) -> list[str]:
    """Numbered lines, or bullets. Where there are both, one kind holds the titles, and the other headings or notes."""
    numbered: list[str] = []
    bulleted: list[str] = []
    for line in lines:
        if mark := LIST_MARK.match(line):
            (numbered if mark["number"] else bulleted).append(line)
    if len(numbered) <= 1:
        numbered = _in_one_line(" ".join(lines)) or numbered
    if numbered and bulleted:
        return max(numbered, bulleted, key=lambda kind: sum(map(is_known, kind)))
    return [line for line in numbered or bulleted if _unmarked(line).strip()]


def _in_one_line(text: str) -> list[str]:
    """`1. Up 2. Heat 3. Alien`."""
    starts: list[int] = []
    for found in re.finditer(r"(?<![^\s,;:])(\d{1,3})[.)]\s", text):
        if int(found[1]) == len(starts) + 1:
            starts.append(found.start())
    parts = [text[start:end].strip(" ,;") for start, end in zip(starts, [*starts[1:], None], strict=False)]
    return parts if len(parts) > 1 else []


def _from_prose(lines: Sequence[str], is_known: IsKnown) -> list[str]:
    """A title on each line, titles in quotes or emphasis, or titles between commas. Else there is no list."""
    plain = [line for line in lines if is_known(line) or not line.rstrip().endswith((":", ".", "!", "?"))]
    text = " ".join(lines)
    marked = []
    for found in MARKED.finditer(text):
        year = _YEAR_AFTER.match(text, found.end())
        if not inner(found).endswith(":"):
            marked.append(inner(found).rstrip(",") + (year[0] if year else ""))
    ways = [list(dict.fromkeys(marked)), plain, _between_commas(lines, is_known)]
    best = max(ways, key=lambda way: sum(map(is_known, way)))
    return best if any(map(is_known, best)) or best is ways[0] else []


def _between_commas(lines: Sequence[str], is_known: IsKnown) -> list[str]:
    """In the line that has the most. A title may have commas of its own."""
    line = max(lines, key=lambda line: len(re.findall("[,;]", line)), default="")
    parts = re.split(r"\s*;\s*" if ";" in line else r",\s*", line.strip().rstrip("."))
    if not is_known(parts[0]):
        parts[0] = parts[0].partition(": ")[2] or parts[0]
    found: list[str] = []
    while parts:
        size = next((size for size in (4, 3, 2) if _is_one_title(parts[:size], size, is_known)), 1)
        found.append(", ".join(parts[:size]))
        del parts[:size]
    if len(found) > 1 and not is_known(found[-1]):
        found[-1:] = re.split(r"(?:^| )(?:and|or) ", found[-1], maxsplit=1)
    return found


def _is_one_title(parts: Sequence[str], size: int, is_known: IsKnown) -> bool:
    """Whether all `size` parts make a title, and not only the first ones with a reason after them."""
    whole = ", ".join(parts)
    return len(parts) == size and is_known(whole) and not is_known(", ".join(parts[:-1]))


def _without_notes(found: list[str], is_known: IsKnown) -> list[str]:
    """Where nearly every entry has a dash after a title of its own, what follows is a genre or a name, no subtitle."""
    starts = [_before_last_dash(entry) for entry in found]
    if len({*filter(None, starts)}) < max(_FEWEST_FOR_A_LAYOUT, _SHARE_WITH_A_LAYOUT * len({*map(_unmarked, found)})):
        return found
    return [entry if is_known(entry) else start or entry for entry, start in zip(found, starts, strict=True)]


def _before_last_dash(entry: str) -> str:
    """Empty for an entry with no dash."""
    text = _unmarked(entry)
    return text[: max((dash.start() for dash in _DASH.finditer(text)), default=0)]


def _unmarked(entry: str) -> str:
    mark = LIST_MARK.match(entry)
    return entry[mark.end() :] if mark and "**" not in mark[0] else entry
