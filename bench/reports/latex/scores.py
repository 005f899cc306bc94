"""Tables of scores, with datasets side by side."""

import re
from collections.abc import Sequence
from itertools import groupby

from ..arrangement import Arrangement, Line
from ..grid import BETTER, WORSE, Cell
from . import floats
from .escaping import comment, escape

_MARKS = {BETTER: "^{*}", WORSE: r"^{\dagger}", "": ""}
_BOLD, _SMALLER = 1.13, 0.8
"""The widths of bold type, and of an error's, over that of the usual type."""

Places = Sequence[int]
"""Some of a table's columns."""


def as_latex(tables: Sequence[Arrangement], omissions: Sequence[str]) -> str:
    return "\n\n".join(["\n".join([floats.PREAMBLE, *map(comment, omissions)]), *map(_table, tables)])


def _table(table: Arrangement) -> str:
    """All that the float leaves out is in comments above it."""
    parts, first = _parts(table), table.tables[0]
    size = floats.fitting(max(_width(table, places) for places in parts), table.layout.wide)
    about = [
        table.method if table.layout.caption else "",
        table.grid.legend(),
        *(f"Warning: {warning}" for warning in table.grid.warnings),
        *table.provenance,
        *(f"signature: {each.signature}" for each in table.tables),
    ]
    notes = [table.legend(emphasis=True), *(f"Warning: {warning}" for warning in table.warnings), *table.notes]
    caption = table.layout.caption or table.method
    label = table.layout.label or f"tab:{first.about.task}-{first.protocol}"
    body = floats.table_float(size, caption, label, [_tabular(table, places) for places in parts], notes)
    return "\n".join([*(comment(text) for text in about if text), body])


def _parts(table: Arrangement) -> list[Places]:
    """Columns that are too wide for a page are split, between datasets where that is enough."""
    widest = floats.WIDEST * (floats.COLUMN / floats.PAGE if table.layout.wide is False else 1)
    pieces: list[Places] = []
    for _, group in groupby(range(len(table.columns)), lambda place: table.columns[place].span):
        places = list(group)
        if _width(table, places) <= widest:
            pieces.append(places)
        else:
            with_difference = {place - 1 for place in places if table.columns[place].is_difference}
            scores = (place for place in places if not table.columns[place].is_difference)
            pieces += [[place, place + 1] if place in with_difference else [place] for place in scores]
    parts = [pieces[0]]
    for piece in pieces[1:]:
        if _width(table, [*parts[-1], *piece]) <= widest:
            parts[-1] = [*parts[-1], *piece]
        else:
            parts.append(piece)
    return parts


def _width(table: Arrangement, places: Places) -> float:
    lines, headings = table.lines, _headings(table)
    width = max(floats.ems(line.name) + line.indented + 2 * bool(line.cite) for line in lines) + floats.GAP
    for span, group in groupby(places, lambda place: table.columns[place].span):
        own = (
            max(floats.ems(headings[place][1]), *(_cell_width(line.cells[place]) for line in lines)) for place in group
        )
        width += max(sum(each + floats.GAP for each in own), floats.ems(span) + floats.GAP)
    return width


def _cell_width(cell: Cell) -> float:
    return floats.ems(cell.text) * (_BOLD if cell.place == 1 else 1) + floats.ems(cell.spread) * _SMALLER


def _headings(table: Arrangement) -> list[tuple[str, str]]:
    """Each column's in two lines. Where all come in families, `NDCG` stands once over `@10` and `@50`."""
    split = [re.fullmatch(r"(.+)(@\d+|-[\dL])", column.heading) for column in table.columns]
    pairs = [({"R": "Recall"}.get(found[1], found[1]), found[2]) for found in split if found]
    names = [(column.span, name) for column, (name, _) in zip(table.columns, pairs, strict=False)]
    if len(pairs) == len(split) and all(len(list(run)) > 1 for _, run in groupby(names)):
        return pairs
    return [("", column.heading) for column in table.columns]


def _spanning(names: Sequence[tuple[str, ...]]) -> list[str]:
    """A row of headings with rules under them. Equal neighbours share one, which is the last of their `names`."""
    spans, rules, start = [], [], 2
    for name, group in groupby(names):
        size = len(list(group))
        spans.append(rf"\multicolumn{{{size}}}{{c}}{{{escape(name[-1])}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + size - 1}}}")
        start += size
    return [floats.line(["", *spans]), " ".join(rules)]


def _tabular(table: Arrangement, places: Places) -> list[str]:
    headings = _headings(table)
    body = _spanning([(table.columns[place].span,) for place in places])
    if headings[0][0]:
        body += _spanning([(table.columns[place].span, headings[place][0]) for place in places])
    body.append(floats.line(["System", *(escape(headings[place][1]) for place in places)]))
    for section in table.sections:
        body.append(r"\midrule")
        if section.title:
            title = rf"\textit{{{escape(section.title)}}}"
            body.append(floats.line([rf"\multicolumn{{{len(places) + 1}}}{{l}}{{{title}}}"]))
        body += [floats.line([_name(line), *(_cell(line.cells[place]) for place in places)]) for line in section.lines]
    return floats.tabular("l" + "".join(_alignment(table, place) for place in places), body)


def _alignment(table: Arrangement, place: int) -> str:
    """So that the figures line up, whether or not a sign precedes them or an error follows."""
    if table.columns[place].is_difference:
        return "r"
    return "l" if any(line.cells[place].spread for line in table.lines) else "c"


def _name(line: Line) -> str:
    cite = rf"~\cite{{{','.join(line.cite)}}}" if line.cite else ""
    return (r"\quad " if line.indented else "") + escape(line.name) + cite


def _cell(cell: Cell) -> str:
    if cell.text == Cell().text:
        return "--"
    text = escape(cell.text).replace("-", "$-$").replace("+", "$+$")
    text = {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{text}}}"}.get(cell.place, text)
    mark = _MARKS[cell.mark]
    if cell.spread:
        return rf"{text}$_{{\mbox{{\tiny {escape(cell.spread)}}}}}{mark}$"
    return rf"{text}\rlap{{${mark}$}}" if mark else text
