"""Reports as booktabs tables, with datasets side by side."""

import re
import unicodedata
from collections.abc import Sequence

from ...datasets.common.plurals import counted
from ..analysis.results import Table
from . import provenance
from .grid import BETTER, WORSE, Cell, Grid, Row

_WIDE = 8  # columns that still fit one column of a two-column paper
_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # else read as part of a \\ or a ligature
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$", "†": r"$\dagger$"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "ł": r"\l{}", "Ł": r"\L{}", "×": r"$\times$"},
    **{"→": r"$\rightarrow$", "·": r"$\cdot$"},
    **{"\u2018": "{`}", "\u2019": "'", "\u201c": "``", "\u201d": "''", "\u2013": "--", "\u2014": "---"},
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
FIT_WIDTH = r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
"""Opens a box that shrinks to the line's width, where graphicx is loaded."""
_MARKS = {BETTER: "$^{*}$", WORSE: r"$^{\dagger}$", "": ""}


def escape(text: str) -> str:
    """A character that pdflatex cannot set without more packages is given by its code point."""
    return "".join(map(_character, re.split(r"(?<!-)|(?!-)", unicodedata.normalize("NFC", " ".join(text.split())))))


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii() and character.isprintable():
        return "{}".join(character)  # a run of hyphens stays one
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(character):04X})"


def side_by_side(tables: Sequence[Table]) -> list[list[Table]]:
    groups: dict[tuple[str, str], list[Table]] = {}
    for table in tables:
        groups.setdefault((table.about.task, table.protocol), []).append(table)
    return list(groups.values())


def as_latex(grids: Sequence[Grid], omissions: Sequence[str]) -> str:
    needs = r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit."
    return "\n\n".join(["\n".join([needs, *map(comment, omissions)]), *map(_table, grids)])


def _table(grid: Grid) -> str:
    kind, width = "table*" if len(grid.columns) > _WIDE else "table", len(grid.columns)
    first = grid.tables[0]
    body = [r"\toprule", *_header(grid), r"\midrule", *map(_row, grid.rows)]
    for source, rows in grid.quoted.items():
        title = rf"\multicolumn{{{width + 1}}}{{l}}{{\textit{{Quoted from {escape(source)}}}}} \\"
        body += [r"\midrule", title, *map(_row, rows)]
    notes = [*(f"Warning: {w}" for w in grid.warnings), *grid.caveats, *provenance.notes(grid.tables, grid.view)]
    return "\n".join(
        [
            *(comment(f"signature: {table.signature}") for table in grid.tables),
            rf"\begin{{{kind}}}",
            r"\centering\setlength{\belowcaptionskip}{4pt}",
            rf"\caption{{{escape(_caption(grid))}}}",
            rf"\label{{tab:{first.about.task}-{first.protocol}}}",
            r"\scriptsize" if width > _WIDE else r"\small",
            r"\setlength{\tabcolsep}{3pt}",
            FIT_WIDTH,
            rf"\begin{{tabular}}{{l{'c' * width}}}",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            *([r"\par\smallskip\raggedright\scriptsize", *map(escape, notes)] if notes else ()),
            rf"\end{{{kind}}}",
        ]
    )


def _header(grid: Grid) -> list[str]:
    spans, rules, start = [], [], 2
    for table in grid.tables:
        size = len(grid.view.columns(table))
        spans.append(rf"\multicolumn{{{size}}}{{c}}{{{escape(table.data)}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + size - 1}}}")
        start += size
    return [_line(["", *spans]), " ".join(rules), _line(["System", *map(escape, grid.headings)])]


def _row(row: Row) -> str:
    return _line([escape(row.label), *map(_cell, row.cells)])


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = {1: rf"\textbf{{{cell.text}}}", 2: rf"\underline{{{cell.text}}}"}.get(cell.place, cell.text)
    mark = _MARKS[cell.mark]
    if cell.spread:
        return rf"{text}{mark}{{\tiny\,{escape(cell.spread)}}}"
    return rf"{text}\rlap{{{mark}}}" if mark else text


def _caption(grid: Grid) -> str:
    first = grid.tables[0]
    entries = [entry for table in grid.tables for entry in table.entries]
    presets = sorted({entry.record.preset for entry in entries if entry.record.preset})
    seeds = sorted({len(entry.seeds) for entry in entries if not entry.trivial or len(entry.seeds) > 1} or {1})
    runs = counted(seeds[0], "seed") if len(seeds) == 1 else f"{seeds[0]} to {seeds[-1]} seeds"
    if seeds != [1]:
        runs = f"mean of {runs}"
    meaning = first.task.protocols[first.protocol]
    sizes = ", ".join(f"{table.n:,}" for table in grid.tables)
    sentences = [
        f"{first.task.title} under the {first.protocol} protocol ({meaning}; n = {sizes}).",
        f"Preset: {', '.join(presets) or 'none applies'}; {runs}.",
    ]
    if any(cell.place for row in grid.rows for cell in row.cells):
        sentences.append("Best in bold, second underlined.")
    return " ".join([*sentences, grid.legend or "There is nothing to test."])


def comment(text: str) -> str:
    return f"% {' '.join(text.split())}"
