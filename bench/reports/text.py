"""Reports as plain text and as Markdown."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from . import provenance
from .grid import Cell, Grid, Row
from .text_table import columns


def as_text(grids: Sequence[Grid], omissions: Sequence[str]) -> str:
    blocks = []
    for _, group in groupby(grids, lambda grid: (grid.tables[0].data, grid.tables[0].about.task)):
        alike = list(group)
        legends = list(dict.fromkeys(grid.legend for grid in alike))
        blocks += [_text(grid, legend=len(legends) > 1) for grid in alike]
        notes = provenance.notes([grid.tables[0] for grid in alike], alike[0].view)
        blocks.append(_lines([*(legends if len(legends) == 1 else ()), *notes]))
    return "\n\n".join(filter(None, [*blocks, _lines(f"Note: {note}" for note in omissions)]))


def _text(grid: Grid, *, legend: bool) -> str:
    rows = [*grid.rows, *(row._replace(seeds="quoted") for rows in grid.quoted.values() for row in rows)]
    # Room for errors and marks, so that the figures of a column line up.
    marked = [max(len(c.mark + c.spread) for c in column) for column in zip(*(row.cells for row in rows), strict=True)]

    def cells(row: Row) -> list[str]:
        pairs = zip(row.cells, marked, strict=True)
        return [row.label, row.seeds, *(cell.text + (cell.spread + cell.mark).ljust(room) for cell, room in pairs)]

    headings = [heading + " " * room for heading, room in zip(grid.headings, marked, strict=True)]
    lines = columns(["system", "seeds", *headings], [cells(row) for row in rows], text=1).split("\n")
    at = 2 + len(grid.rows)
    for source, quoted in grid.quoted.items():
        lines.insert(at, f"-- quoted from {source} ".ljust(len(lines[1]), "-"))
        at += len(quoted) + 1
    (table,) = grid.tables
    below = [f"signature: {table.signature}", grid.legend if legend else "", *grid.caveats]
    return "\n".join([table.title, *lines, _lines([*below, *(f"Warning: {warning}" for warning in grid.warnings)])])


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, dict.fromkeys(lines)))


def as_markdown(grids: Sequence[Grid], omissions: Sequence[str]) -> str:
    blocks = []
    for grid in grids:
        (table,) = grid.tables
        rows = [[escape(row.label), row.seeds, *map(_markdown, row.cells)] for row in grid.rows]
        for source, quoted in grid.quoted.items():
            rows.append([f"*Quoted from {escape(source)}*", *[""] * (len(grid.columns) + 1)])
            rows += [[escape(row.label), "", *(cell.text for cell in row.cells)] for row in quoted]
        notes = [grid.legend, *grid.caveats, *provenance.notes(grid.tables, grid.view), f"Signature: {table.signature}"]
        blocks += [
            f"### {escape(table.title)}",
            pipe_table(["system", "seeds", *map(escape, grid.headings)], rows, text=1),
            _lines([*(f"- **Warning:** {escape(w)}" for w in grid.warnings), *(f"- {escape(n)}" for n in notes if n)]),
        ]
    return "\n\n".join(filter(None, [*blocks, _lines(f"- **Note:** {escape(note)}" for note in omissions)]))


def _markdown(cell: Cell) -> str:
    emphasised = {1: f"**{cell.text}**", 2: f"<ins>{cell.text}</ins>"}.get(cell.place, cell.text)
    return emphasised + escape(cell.spread + cell.mark)


def pipe_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text: int) -> str:
    """Of cells that are already escaped. The first `text` columns are aligned left."""
    rule = ["---"] * text + ["---:"] * (len(header) - text)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def escape(text: str) -> str:
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#~$])", r"\\\1", plain)
