"""Reports as plain text and as Markdown."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from . import provenance
from .arrangement import Arrangement, Line
from .grid import Cell
from .text_table import columns


def as_text(tables: Sequence[Arrangement], omissions: Sequence[str]) -> str:
    """The protocols of one dataset and task share their notes, and their legend if it is the same."""
    blocks = []
    for _, group in groupby(tables, lambda each: (each.tables[0].data, each.tables[0].about.task)):
        alike = list(group)
        legends = list(dict.fromkeys(each.legend(emphasis=False) for each in alike))
        blocks += [_text(each, legend=len(legends) > 1) for each in alike]
        scored = [table for each in alike for table in each.tables]
        notes = provenance.notes(scored, alike[0].grid.view, judges=False) if alike[0].amount == "full" else []
        blocks.append(_lines([*(legends if len(legends) == 1 else ()), *notes]))
    return "\n\n".join(filter(None, [*blocks, _lines(f"Note: {note}" for note in omissions)]))


def _text(table: Arrangement, *, legend: bool) -> str:
    # Room for errors and marks, so that the figures of a column line up.
    by_column = zip(*(line.cells for line in table.lines), strict=True)
    marked = [max(len(cell.mark + cell.spread) for cell in column) for column in by_column]

    def cells(line: Line, kind: str) -> list[str]:
        pairs = zip(line.cells, marked, strict=True)
        name, seeds = f"  {line.name}" if line.indented else line.name, "quoted" if kind == "quoted" else line.seeds
        return [name, seeds, *(cell.text + (cell.spread + cell.mark).ljust(room) for cell, room in pairs)]

    headings = [heading + " " * room for heading, room in zip(table.headings, marked, strict=True)]
    rows = [cells(line, section.kind) for section in table.sections for line in section.lines]
    header, rule, *rest = columns(["system", "seeds", *headings], rows, text=1).split("\n")
    body, printed = [header, rule], iter(rest)
    for number, section in enumerate(table.sections):
        if section.title or number:
            body.append((f"-- {section.title} " if section.title else "").ljust(len(rule), "-"))
        body += [next(printed) for _ in section.lines]
    below = [table.legend(emphasis=False) if legend else ""]
    if table.amount == "full":
        below = [*(f"signature: {each.signature}" for each in table.tables), *below, *table.grid.caveats]
    return "\n".join(filter(None, [table.title, *body, _lines([*below, *(f"Warning: {w}" for w in table.warnings)])]))


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, dict.fromkeys(lines)))


def as_markdown(tables: Sequence[Arrangement], omissions: Sequence[str]) -> str:
    blocks = []
    for table in tables:
        rows = []
        for section in table.sections:
            if section.title:
                rows.append([f"*{escape(section.title)}*", *[""] * (len(table.columns) + 1)])
            for line in section.lines:
                indent = "&emsp;" if line.indented else ""
                rows.append([indent + escape(line.name), line.seeds, *map(_markdown, line.cells)])
        notes = [f"**Warning:** {escape(warning)}" for warning in table.warnings]
        if table.amount == "full":
            signatures = (f"Signature: {each.signature}" for each in table.tables)
            notes += map(escape, [table.method, *table.notes, *signatures])
        blocks += [
            f"### {escape(table.title)}",
            pipe_table(["system", "seeds", *map(escape, table.headings)], rows, text=1),
            escape(table.legend(emphasis=True)),
            _lines(f"- {note}" for note in notes),
        ]
    return "\n\n".join(filter(None, [*blocks, _lines(f"- **Note:** {escape(note)}" for note in omissions)]))


def _markdown(cell: Cell) -> str:
    emphasised = {1: f"**{cell.text}**", 2: f"<ins>{cell.text}</ins>"}.get(cell.place, cell.text)
    return emphasised + escape(cell.spread + cell.mark)


def pipe_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text: int | Sequence[int]) -> str:
    """Of cells that are already escaped. The first `text` columns, or those that it lists, are aligned left."""
    left = range(text) if isinstance(text, int) else text
    rule = ["---" if place in left else "---:" for place in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def escape(text: str) -> str:
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#~$])", r"\\\1", plain)
