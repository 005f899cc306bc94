"""A plain table of text, such as the scores by slice."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..config.layout import Layout, Notes


class Sheet(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int] = (0,)
    """The columns that hold words, and are aligned left."""
    notes: Sequence[str] = ()
    legend: str = ""
    """How to read it. Unlike the notes, it stays in a paper."""
    wrapped: Collection[int] = ()
    """The columns whose text may take several lines on a page."""
    rules: Collection[int] = ()
    """The rows that have a rule above them."""
    label: str | None = None
    wide: bool | None = None

    def said(self, notes: Notes) -> list[str]:
        """What to print under it."""
        found = {"full": [self.legend, *self.notes], "short": [self.legend], "none": []}[notes]
        return [note for note in found if note]

    def laid_out(self, layout: Layout | None, number: int = 0) -> "Sheet":
        """With a layout's caption, label and width. Of several sheets, the later ones get a `number` in their label."""
        if layout is None:
            return self
        label = f"{layout.label}-{number + 1}" if layout.label and number else layout.label
        title = self.title if number or not layout.caption else layout.caption
        return self._replace(title=title, label=label or self.label, wide=layout.wide)
