"""Fits a table to a two-column page, such as ACM's or ACL's. Widths are in ems, estimated from the characters."""

import math
import re
from collections.abc import Sequence
from itertools import groupby, takewhile

from ...model import Cell, ReportTable, Section

GAP = 0.75
"""The ems between two columns."""
_COLUMN, _PAGE = 220.0, 455.0
"""In points. These are ACL's, which are narrower than ACM's."""
_FONTS = {r"\small": 9.0, r"\footnotesize": 8.0, r"\scriptsize": 7.0}
_LINES_ON_A_PAGE, _LINES_OF_HEADINGS, _LINES_OF_A_RULE = 48, 3, 0.5
_NARROWEST_WRAPPED = 8.0
_BOLD, _TINY = 1.13, 0.8
"""The widths of bold type, and of an error's, over that of the usual type."""

Part = list[int]
"""The places of the columns that stand in one tabular."""


class Sizes:
    def __init__(self, table: ReportTable) -> None:
        self._table = table
        self._points = _COLUMN if table.wide is False else _PAGE
        self.keys = list(takewhile(lambda place: table.columns[place].is_text, range(len(table.columns))))
        """The columns of text at the left, which each part repeats."""
        self.headings = self._headings()
        """Each column's family, which may be empty, and its heading under that."""
        self.widths = self._widths()
        self.parts = self._parts()

    @property
    def is_wide(self) -> bool:
        """Whether it spans both columns. It takes one if it fits that at all, unless the table decides."""
        if self._table.wide is not None:
            return self._table.wide
        return max(map(self._width, self.parts)) * min(_FONTS.values()) > _COLUMN

    @property
    def font(self) -> str:
        """The largest that fits, or else the smallest."""
        room = (_PAGE if self.is_wide else _COLUMN) / max(map(self._width, self.parts))
        return next((font for font, points in _FONTS.items() if points <= room), r"\scriptsize")

    def floats(self) -> list[tuple[list[Section], list[Part]]]:
        """The rows and the parts of each float. There are several if one would be higher than a page."""
        floats = []
        for sections in self._pages():
            lines = _LINES_OF_HEADINGS + sum(len(section.rows) for section in sections)
            step = max(_LINES_ON_A_PAGE // lines, 1)
            floats += [(sections, self.parts[start : start + step]) for start in range(0, len(self.parts), step)]
        return floats

    def _headings(self) -> list[tuple[str, str]]:
        """If all the scores come in families, `NDCG` stands once over `@10` and `@50`."""
        plain = [("", column.heading) for column in self._table.columns]
        scores = self._table.columns[len(self.keys) :]
        matches = [match for column in scores if (match := re.fullmatch(r"(.+)(@\d+|-[\dL])", column.heading))]
        if len(matches) < len(scores) or any(column.heading in self._table.latex_names for column in scores):
            return plain
        split = [("Recall" if match[1] == "R" else match[1], match[2]) for match in matches]
        families = groupby((column.span, family) for column, (family, _) in zip(scores, split, strict=True))
        return plain[: len(self.keys)] + split if all(len(list(members)) > 1 for _, members in families) else plain

    def _widths(self) -> list[float]:
        """The columns that wrap share what the others leave of the page, in footnote size."""
        rows = self._table.rows
        widths = [
            max([_ems(heading), *(_cell_width(row.cells[place]) for row in rows)])
            for place, (_, heading) in enumerate(self.headings)
        ]
        widths[0] = max([widths[0], *(_ems(row.cells[0].text) + row.indented + 2 * bool(row.cite) for row in rows)])
        wrapped = sorted(self._wrapped, key=widths.__getitem__)
        fixed = sum(width for place, width in enumerate(widths) if place not in wrapped) + GAP * len(widths)
        left = self._points / _FONTS[r"\footnotesize"] - fixed - 0.1  # a margin for rounding
        for done, place in enumerate(wrapped):
            widths[place] = min(widths[place] + 1, max(left / (len(wrapped) - done), _NARROWEST_WRAPPED))
            left -= widths[place]
        return widths

    @property
    def _wrapped(self) -> list[int]:
        return [place for place, column in enumerate(self._table.columns) if column.kind == "wrapped"]

    def _width(self, places: Sequence[int]) -> float:
        spans = groupby(places, lambda place: self._table.columns[place].span)
        return sum(max(sum(self.widths[place] + GAP for place in under), _ems(span) + GAP) for span, under in spans)

    def _fits(self, places: Sequence[int]) -> bool:
        return self._width(places) * min(_FONTS.values()) <= self._points

    def _parts(self) -> list[Part]:
        """Columns that are too wide for a page are split, between spans where that is enough."""
        columns = self._table.columns
        if self._wrapped:
            return [list(range(len(columns)))]
        pieces: list[Part] = []
        for _, group in groupby(range(len(self.keys), len(columns)), lambda place: columns[place].span):
            places = list(group)
            stays_whole = self._fits(self.keys + places)
            for place in places:
                if place == places[0] or not (stays_whole or columns[place].kind == "difference"):
                    pieces.append([])
                pieces[-1].append(place)
        parts = [list(self.keys)]
        for piece in pieces:
            if parts[-1] != self.keys and not self._fits(parts[-1] + piece):
                parts.append(list(self.keys))
            parts[-1] += piece
        return parts

    def _pages(self) -> list[list[Section]]:
        pages: list[list[Section]] = [[]]
        used, wrapped = 0.0, self._wrapped
        for section in self._table.sections:
            for number, row in enumerate(section.rows):
                lines = max([1, *(math.ceil(_ems(row.cells[place].text) / self.widths[place]) for place in wrapped)])
                if used and used + lines > _LINES_ON_A_PAGE:
                    pages.append([])
                    used = 0
                if number == 0 or not pages[-1]:
                    pages[-1].append(section._replace(rows=[]))
                    used += _LINES_OF_A_RULE
                pages[-1][-1].rows.append(row)
                used += lines
        return pages


def _cell_width(cell: Cell) -> float:
    return _ems(cell.text) * (_BOLD if cell.rank == 1 else 1) + (_ems(f" {cell.spread}") * _TINY if cell.spread else 0)


def _ems(text: str) -> float:
    narrow = sum(sign in " .,:;|/()[]iljtf" for sign in text)
    broad = sum(sign.isupper() or sign in "@%±+mw" for sign in text)
    return 0.3 * narrow + 0.75 * broad + 0.52 * (len(text) - narrow - broad)
