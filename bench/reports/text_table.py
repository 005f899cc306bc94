"""Plain-text tables. Nothing is wrapped or cut, so a table survives a narrow terminal or a log."""

from collections.abc import Sequence

from tabulate import tabulate


def columns(header: Sequence[str], rows: Sequence[Sequence[str]], *, text: int | Sequence[int]) -> str:
    """The first `text` columns, or those that it lists, are aligned left, and the others right."""
    left = range(text) if isinstance(text, int) else text
    alignments = ["left" if place in left else "right" for place in range(len(header))]
    # As a row, the header gets no extra padding. tabulate then rules above and below, and the first rule is moved.
    table = tabulate([header, *rows], colalign=alignments, disable_numparse=True, preserve_whitespace=True)
    rule, heading, *body, _ = table.split("\n")
    return "\n".join([heading, rule, *body])
