"""Plain tables. A long one goes on in further floats, and long text is wrapped."""

import math
import re
from collections.abc import Sequence

from ...config.layout import Notes
from ..sheet import Sheet
from . import floats
from .escaping import comment, escape

_LINES_ON_A_PAGE = 48
_WRAPPED = floats.PAGE / 8 - 0.1
"""The ems of a table with wrapped text, which spans a page in footnote size."""
_NARROWEST = 8.0
_MINUS = re.compile(r"(?<!\w)-(?=\d)")


def as_latex(sheet: Sheet, notes: Notes) -> str:
    widths = _widths(sheet)
    size = floats.fitting(sum(widths) + floats.GAP * len(widths), sheet.wide)
    alignment = "".join(_alignment(sheet, place, width) for place, width in enumerate(widths))
    parts, found = _pages(sheet, widths), [comment(note) for note in sheet.notes]
    for number, places in enumerate(parts):
        body = [_line(sheet, sheet.header), r"\midrule"] if any(sheet.header) else []
        for place in places:
            if place in sheet.rules and place != places[0]:
                body.append(r"\midrule")
            body.append(_line(sheet, sheet.rows[place]))
        caption, label = (f"{sheet.title} (continued)", None) if number else (sheet.title, sheet.label)
        below = sheet.said(notes) if number == len(parts) - 1 else []
        found.append(floats.table_float(size, caption, label, [floats.tabular(alignment, body)], below))
    return "\n".join(found)


def _widths(sheet: Sheet) -> list[float]:
    """The columns that wrap share what the others leave."""
    widths = [max(map(floats.ems, column)) for column in zip(sheet.header, *sheet.rows, strict=True)]
    whole = _WRAPPED * (floats.COLUMN / floats.PAGE if sheet.wide is False else 1)
    fixed = sum(width for place, width in enumerate(widths) if place not in sheet.wrapped)
    left = whole - fixed - floats.GAP * len(widths)
    for done, place in enumerate(sorted(sheet.wrapped, key=widths.__getitem__)):
        widths[place] = min(widths[place] + 1, max(left / (len(sheet.wrapped) - done), _NARROWEST))
        left -= widths[place]
    return widths


def _alignment(sheet: Sheet, place: int, width: float) -> str:
    if place in sheet.wrapped:
        return f"p{{{width:.1f}em}}"
    return "l" if place in sheet.left else "r"


def _pages(sheet: Sheet, widths: Sequence[float]) -> list[list[int]]:
    pages: list[list[int]] = [[]]
    used = 0.0
    for place, row in enumerate(sheet.rows):
        lines = max([1, *(math.ceil(floats.ems(row[column]) / widths[column]) for column in sheet.wrapped)])
        if used and used + lines > _LINES_ON_A_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(place)
        used += lines + (0.5 if place in sheet.rules else 0)
    return pages


def _line(sheet: Sheet, row: Sequence[str]) -> str:
    """A wrapped cell may break after a slash, and its paragraph is ragged so that no long word sticks out."""
    cells = []
    for place, text in enumerate(map(escape, row)):
        if place in sheet.wrapped:
            text = r"\rightskip=0pt plus 1fil\relax " + text.replace("/", r"/\allowbreak{}")
        elif place not in sheet.left:
            text = _MINUS.sub("$-$", text)
        cells.append(text)
    return floats.line(cells)
