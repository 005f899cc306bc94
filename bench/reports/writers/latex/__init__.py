"""LaTeX: a float for each table, with its warnings, notes and signatures in comments above it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby

from ...model import BETTER, NO_VALUE, WORSE, Cell, Column, Document, ReportTable, Row, Section
from .escaping import comment, escape
from .sizes import GAP, Part, Sizes

_PREAMBLE = r"% Needs \usepackage{booktabs}. With graphicx too, a table that is still too wide shrinks to fit."
_FIT_WIDTH = r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_MARKS = {BETTER: "^{*}", WORSE: r"^{\dagger}", "": ""}
_SIGN = re.compile(r"(?<!\w)([-+])(?=\d)")


def write(document: Document) -> str:
    blocks = [[_PREAMBLE, *map(comment, document.omissions)]]
    for table, shown in zip(document.tables, _with_unique_labels(document.shown_tables), strict=True):
        signatures = (f"signature: {signature}" for signature in table.signatures)
        comments = [*(() if shown.legend else table.legend), *_notes(table), *signatures]
        blocks.append([*map(comment, comments), *_floats(shown)])
    return "\n\n".join(map("\n".join, blocks))


def _with_unique_labels(tables: Sequence[ReportTable]) -> Iterator[ReportTable]:
    """A label that is taken gets a number."""
    taken = set()
    for table in tables:
        label, numbers = table.label, count(2)
        while label and label in taken:
            label = f"{table.label}-{next(numbers)}"
        taken.add(label)
        yield replace(table, label=label)


def _notes(table: ReportTable) -> list[str]:
    return [*(f"Warning: {warning}" for warning in table.warnings), *table.notes]


def _floats(table: ReportTable) -> list[str]:
    """The first float has the label, and the last the notes. In each, the parts stand one under another."""
    sizes = Sizes(table)
    environment, floats = "table*" if sizes.is_wide else "table", sizes.floats()
    notes = [escape(note, table.latex_names) for note in [" ".join(table.legend), *_notes(table)] if note]
    caption = table.latex_title or escape(table.title, table.latex_names)
    lines = []
    for number, (sections, parts) in enumerate(floats, start=1):
        lines += [
            rf"\begin{{{environment}}}[tp]",
            r"\centering\setlength{\belowcaptionskip}{4pt}",
            rf"\caption{{{caption if number == 1 else f'{caption} (continued)'}}}",
        ]
        if table.label and number == 1:
            lines.append(rf"\label{{{table.label}}}")
        lines.append(rf"{sizes.font}\setlength{{\tabcolsep}}{{{GAP / 2}em}}")
        lines.append("\n\\par\\medskip\n".join(_tabular(table, sizes, sections, part) for part in parts))
        if notes and number == len(floats):
            lines += [r"\par\smallskip\raggedright\scriptsize", *notes]
        lines.append(rf"\end{{{environment}}}")
    return lines


def _tabular(table: ReportTable, sizes: Sizes, sections: Sequence[Section], part: Part) -> str:
    body = _headings(table, sizes, part) if table.has_headings else []
    for section in sections:
        if body:
            body.append(r"\midrule")
        if section.title:
            body.append(
                _line([rf"\multicolumn{{{len(part)}}}{{l}}{{\textit{{{escape(section.title, table.latex_names)}}}}}"])
            )
        body += [_row(row, table, part) for row in section.rows]
    alignment = "".join(_alignment(table, place, sizes.widths[place]) for place in part)
    return "\n".join(
        [_FIT_WIDTH, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *body, r"\bottomrule", r"\end{tabular}}"]
    )


def _headings(table: ReportTable, sizes: Sizes, part: Part) -> list[str]:
    """A row of spans and a row of families, if there are any, and then the columns' own headings."""
    above = [(table.columns[place].span, sizes.headings[place][0]) for place in part[len(sizes.keys) :]]
    lines = []
    for depth in (1, 2):
        if any(names[depth - 1] for names in above):
            lines += _spanning(table, [names[:depth] for names in above], skipped=len(sizes.keys))
    return [*lines, _line([escape(sizes.headings[place][1], table.latex_names) for place in part])]


def _spanning(table: ReportTable, names: Sequence[tuple[str, ...]], skipped: int) -> list[str]:
    """A row of headings with rules under them. Equal neighbours share one, which is the last of their `names`."""
    cells, rules, start = [""] * skipped, [], skipped + 1
    for name, group in groupby(names):
        size = len(list(group))
        cells.append(rf"\multicolumn{{{size}}}{{c}}{{{escape(name[-1], table.latex_names)}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + size - 1}}}")
        start += size
    return [_line(cells), " ".join(rules)]


def _alignment(table: ReportTable, place: int, width: float) -> str:
    """Figures line up, whether a sign precedes them or an error follows."""
    if any(row.cells[place].spread for row in table.rows):
        return "l"
    return {"text": "l", "wrapped": f"p{{{width:.1f}em}}", "score": "c"}.get(table.columns[place].kind, "r")


def _row(row: Row, table: ReportTable, part: Part) -> str:
    first, *rest = (_cell(row.cells[place], table.columns[place], table.latex_names) for place in part)
    indent, cite = r"\quad " if row.indented else "", rf"~\cite{{{','.join(row.cite)}}}" if row.cite else ""
    return _line([indent + first + cite, *rest])


def _cell(cell: Cell, column: Column, latex_names: Mapping[str, str]) -> str:
    if column.kind == "wrapped":  # it may break after a slash, and is ragged so that no long word sticks out
        names = latex_names if column.has_names else None
        return r"\rightskip=0pt plus 1fil\relax " + escape(cell.text, names, slash=r"/\allowbreak{}")
    if column.is_text:
        return escape(cell.text, latex_names)
    text = "--" if cell.text == NO_VALUE else _figures(cell.text)
    text = {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{text}}}"}.get(cell.rank, text)
    mark = _MARKS[cell.mark]
    if cell.spread:
        return rf"{text}$_{{\mbox{{\tiny {_figures(cell.spread)}}}}}{mark}$"
    return rf"{text}\rlap{{${mark}$}}" if mark else text


def _figures(text: str) -> str:
    return _SIGN.sub(r"$\1$", escape(text))


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
