"""Markdown, as GitHub reads it."""

import re

from ..model import Cell, Document, ReportTable


def write(document: Document) -> str:
    blocks = []
    for table in document.shown_tables:
        notes = [*table.notes, *(f"Signature: {signature}" for signature in table.signatures)]
        bullets = [*(f"**Warning:** {escape(warning)}" for warning in table.warnings), *map(escape, notes)]
        blocks += [
            f"### {escape(table.title)}" if table.title else "",
            grid(table),
            escape(" ".join(table.legend)),
            "\n".join(f"- {bullet}" for bullet in bullets),
        ]
    blocks.append("\n".join(f"- {escape(omission)}" for omission in document.omissions))
    return "\n\n".join(filter(None, blocks))


def grid(table: ReportTable) -> str:
    """The headings and rows alone."""
    lines = [[*map(escape, table.flat_headings)], ["---" if column.is_text else "---:" for column in table.columns]]
    for section in table.sections:
        if section.title:
            lines.append([f"*{escape(section.title)}*", *[""] * (len(table.columns) - 1)])
        for row in section.rows:
            first, *rest = map(_cell, row.cells)
            lines.append([f"&emsp;{first}" if row.indented else first, *rest])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(cell: Cell) -> str:
    text = escape(cell.text)
    emphasised = {1: f"**{text}**", 2: f"<ins>{text}</ins>"}.get(cell.rank, text)
    return emphasised + (" " if cell.spread else "") + escape(cell.suffix)


def escape(text: str) -> str:
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#~$])", r"\\\1", plain)
