"""A table's float: its caption, its size of type, and the note under it.

Widths are estimated in ems, from the characters. They are for a two-column page, such as ACM's or ACL's.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .escaping import escape

PREAMBLE = r"% Needs \usepackage{booktabs}. With graphicx too, a table that is still too wide shrinks to fit."
COLUMN, PAGE = 220.0, 455.0
"""In points. These are ACL's, which are narrower than ACM's."""
GAP = 0.75
"""The ems between two columns."""
_SIZES = {r"\small": 9.0, r"\footnotesize": 8.0, r"\scriptsize": 7.0}
WIDEST = PAGE / min(_SIZES.values())
"""The ems that fit across a page."""
_FIT_WIDTH = r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


class Size(NamedTuple):
    is_wide: bool
    font: str


def ems(text: str) -> float:
    """About how wide a text is."""
    narrow = sum(sign in " .,:;|/()[]iljtf" for sign in text)
    broad = sum(sign.isupper() or sign in "@%±+mw" for sign in text)
    return 0.3 * narrow + 0.75 * broad + 0.52 * (len(text) - narrow - broad)


def fitting(width: float, wide: bool | None) -> Size:
    """One column if the table fits it at all, unless `wide` decides. Then the largest type that fits."""
    is_wide = width * min(_SIZES.values()) > COLUMN if wide is None else wide
    fonts = [font for font, points in _SIZES.items() if width * points <= (PAGE if is_wide else COLUMN)]
    return Size(is_wide, fonts[0] if fonts else r"\scriptsize")


def tabular(alignment: str, body: Sequence[str]) -> list[str]:
    return [_FIT_WIDTH, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *body, r"\bottomrule", r"\end{tabular}}"]


def table_float(
    size: Size, caption: str, label: str | None, tabulars: Sequence[list[str]], notes: Sequence[str]
) -> str:
    """The tabulars stand one under another. `caption` and `notes` are plain text."""
    kind = "table*" if size.is_wide else "table"
    lines = [
        rf"\begin{{{kind}}}[tp]",
        r"\centering\setlength{\belowcaptionskip}{4pt}",
        rf"\caption{{{escape(caption)}}}",
    ]
    if label:
        lines.append(rf"\label{{{label}}}")
    lines.append(rf"{size.font}\setlength{{\tabcolsep}}{{{GAP / 2}em}}")
    for number, own in enumerate(tabulars):
        lines += [r"\par\medskip", *own] if number else own
    if said := [escape(note) for note in notes if note]:
        lines += [r"\par\smallskip\raggedright\scriptsize", *said]
    return "\n".join([*lines, rf"\end{{{kind}}}"])


def line(cells: Sequence[str]) -> str:
    """A row of cells that are already escaped."""
    return " & ".join(cells) + r" \\"
