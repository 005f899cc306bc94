"""A plain table of text, such as the scores by slice, in each format for reading."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from . import latex, text
from .text_table import columns


class Sheet(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int] = (0,)
    """The columns that hold words, and are aligned left."""
    notes: Sequence[str] = ()


def render_sheets(sheets: Sequence[Sheet], format: str) -> str:
    """`format` is `table`, `markdown`, `latex` or `html`."""
    forms = {"table": _text, "markdown": _markdown, "latex": _latex, "html": _html}
    body = "\n\n".join(map(forms[format], sheets))
    if format == "html":
        style = "body{font-family:system-ui}td,th{padding:.2em .6em}div{overflow-x:auto}"
        return f'<!doctype html>\n<meta charset="utf-8">\n<title>crsbench</title>\n<style>{style}</style>\n{body}'
    return f"% Needs \\usepackage{{booktabs}}.\n{body}" if format == "latex" else body


def _text(sheet: Sheet) -> str:
    rows = [[" ".join(cell.split()) for cell in row] for row in sheet.rows]
    return "\n".join([sheet.title, columns(sheet.header, rows, text=sheet.left), *sheet.notes])


def _markdown(sheet: Sheet) -> str:
    rows = ([*map(text.escape, row)] for row in sheet.rows)
    table = text.pipe_table([*map(text.escape, sheet.header)], rows, text=len(sheet.left))
    return "\n\n".join([f"### {text.escape(sheet.title)}", table, *(f"- {text.escape(note)}" for note in sheet.notes)])


def _latex(sheet: Sheet) -> str:
    alignment = "".join("l" if place in sheet.left else "r" for place in range(len(sheet.header)))
    heading, *rows = (" & ".join(map(latex.escape, row)) + r" \\" for row in [sheet.header, *sheet.rows])
    return "\n".join(
        [
            *map(latex.comment, sheet.notes),
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{latex.escape(sheet.title)}}}",
            latex.FIT_WIDTH,
            rf"\begin{{tabular}}{{{alignment}}}",
            *[r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"],
            r"\end{tabular}}",
            r"\end{table*}",
        ]
    )


def _html(sheet: Sheet) -> str:
    def line(row: Sequence[str], tag: str) -> str:
        sides = ("left" if place in sheet.left else "right" for place in range(len(row)))
        cells = (
            f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    rows = [line(sheet.header, "th"), *(line(row, "td") for row in sheet.rows)]
    notes = (f"<p>{html.escape(note)}</p>" for note in sheet.notes)
    return "\n".join([f"<h2>{html.escape(sheet.title)}</h2>", "<div><table>", *rows, "</table></div>", *notes])
