"""Plain tables in each format for reading."""

import html
from collections.abc import Sequence

from ..config.layout import Notes
from . import text
from .latex import floats
from .latex.sheets import as_latex
from .sheet import Sheet
from .text_table import columns

READING_FORMATS = ("table", "markdown", "latex", "html")
_STYLE = "body{font-family:system-ui}td,th{padding:.2em .6em;vertical-align:top}div{overflow-x:auto}"


def render_sheets(sheets: Sequence[Sheet], format: str, notes: Notes | None = None) -> str:
    """`format` is one of `READING_FORMATS`. By default LaTeX has short notes, and the others full ones."""
    if format == "latex":
        return "\n\n".join([floats.PREAMBLE, *(as_latex(sheet, notes or "short") for sheet in sheets)])
    form = {"table": _text, "markdown": _markdown, "html": _html}[format]
    body = "\n\n".join(form(sheet, sheet.said(notes or "full")) for sheet in sheets)
    if format != "html":
        return body
    head = '<meta charset="utf-8">\n<meta name="viewport" content="width=device-width, initial-scale=1">'
    return f"<!doctype html>\n{head}\n<title>crsbench</title>\n<style>{_STYLE}</style>\n{body}"


def _text(sheet: Sheet, notes: Sequence[str]) -> str:
    rows = [[" ".join(cell.split()) for cell in row] for row in sheet.rows]
    return "\n".join([sheet.title, columns(sheet.header, rows, text=sheet.left), *notes])


def _markdown(sheet: Sheet, notes: Sequence[str]) -> str:
    rows = ([*map(text.escape, row)] for row in sheet.rows)
    table = text.pipe_table([*map(text.escape, sheet.header)], rows, text=sheet.left)
    return "\n\n".join([f"### {text.escape(sheet.title)}", table, *(f"- {text.escape(note)}" for note in notes)])


def _html(sheet: Sheet, notes: Sequence[str]) -> str:
    def line(row: Sequence[str], tag: str) -> str:
        sides = ("left" if place in sheet.left else "right" for place in range(len(row)))
        cells = (
            f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    rows = [line(sheet.header, "th"), *(line(row, "td") for row in sheet.rows)]
    below = (f"<p>{html.escape(note)}</p>" for note in notes)
    return "\n".join([f"<h2>{html.escape(sheet.title)}</h2>", "<div><table>", *rows, "</table></div>", *below])
