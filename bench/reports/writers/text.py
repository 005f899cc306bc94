"""Plain text. Nothing is wrapped or cut, so a table survives a narrow terminal or a log."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from tabulate import tabulate

from ..model import RANKS_LEGEND, Document, ReportTable, Row


def write(document: Document) -> str:
    blocks: list[list[str]] = []
    for _, tables in groupby(document.shown_tables, lambda table: table.topic):
        blocks += _blocks(list(tables))
    return "\n\n".join("\n".join(lines) for lines in [*blocks, document.omissions] if lines)


def _blocks(tables: Sequence[ReportTable]) -> Iterator[list[str]]:
    """The lines of each table with its own notes, and then the notes that all of them have."""
    notes = [[note for note in (*table.legend, *table.notes) if note != RANKS_LEGEND] for table in tables]
    common = [note for note in notes[0] if all(note in others for others in notes)]
    for table, table_notes in zip(tables, notes, strict=True):
        yield [
            *table.title.splitlines(),
            *_grid(table),
            *(f"signature: {signature}" for signature in table.signatures),
            *(note for note in table_notes if note not in common),
            *(f"Warning: {warning}" for warning in table.warnings),
        ]
    yield common


def _grid(table: ReportTable) -> Iterator[str]:
    # Each column keeps room for its longest error and mark, so that its figures line up.
    rooms = [max((len(row.cells[at].suffix) for row in table.rows), default=0) for at in range(len(table.columns))]
    headings = [heading + " " * room for heading, room in zip(table.flat_headings, rooms, strict=True)]
    # As a first row, the headings get no extra padding. tabulate then puts a rule above and below all the rows.
    rule, heading_line, *lines, _ = tabulate(
        [headings, *(_cells(row, rooms) for row in table.rows)],
        colalign=["left" if column.is_text else "right" for column in table.columns],
        disable_numparse=True,
        preserve_whitespace=True,
    ).split("\n")
    if table.has_headings:
        yield from (heading_line, rule)
    remaining, has_long_text = iter(lines), any(column.kind == "wrapped" for column in table.columns)
    for number, section in enumerate(table.sections):
        if section.title:
            yield f"-- {section.title} ".ljust(len(rule), "-")
        elif number:
            yield "" if has_long_text else "-" * len(rule)
        yield from islice(remaining, len(section.rows))


def _cells(row: Row, rooms: Sequence[int]) -> list[str]:
    first, *rest = (
        " ".join(cell.text.split()) + cell.suffix.ljust(room) for cell, room in zip(row.cells, rooms, strict=True)
    )
    return [f"  {first}" if row.indented else first, *rest]
