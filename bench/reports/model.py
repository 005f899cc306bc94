"""What every kind of report builds and every writer takes. All text in it is plain: the writers escape it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from ..config.arguments import Notes
    from ..config.layout import Layout

DataRow = dict[str, Any]
"""A row of CSV or JSON."""
ColumnKind = Literal["text", "wrapped", "number", "score", "difference"]
"""`wrapped` is text that may take several lines. A `difference` stays beside the `score` before it."""
BETTER, WORSE = "*", "†"
NO_VALUE = "-"
RANKS_LEGEND = "Best in bold, second underlined."
"""Plain text shows no ranks, so it leaves this out."""


class Column(NamedTuple):
    heading: str
    kind: ColumnKind
    span: str = ""
    """A heading that it shares with its neighbours, such as the dataset."""
    has_names: bool = False
    """Whether its wrapped text names systems, so that the user's own LaTeX for them applies. A dialogue's does not."""

    @property
    def is_text(self) -> bool:
        return self.kind in ("text", "wrapped")


class Cell(NamedTuple):
    text: str
    spread: str = ""
    """What follows a score in smaller type: its standard error or interval."""
    rank: int = 0
    """1 for a column's best score, 2 for its second, and so on. 0 if it is not ranked."""
    mark: str = ""
    """`BETTER` or `WORSE`, for a significant difference."""

    @property
    def suffix(self) -> str:
        return f" {self.spread}{self.mark}" if self.spread else self.mark


class Row(NamedTuple):
    cells: Sequence[Cell]
    indented: bool = False
    cite: Sequence[str] = ()
    """BibTeX keys for the first cell."""


class Section(NamedTuple):
    """Rows that are set apart from the others by a rule."""

    rows: list[Row]
    title: str = ""
    is_quoted: bool = False

    @classmethod
    def of(cls, rows: Iterable[Iterable[str | Cell]]) -> "Section":
        return cls([Row([Cell(cell) if isinstance(cell, str) else cell for cell in row]) for row in rows])


@dataclass(frozen=True)
class ReportTable:
    title: str
    columns: Sequence[Column]
    sections: Sequence[Section]
    legend: Sequence[str] = ()
    """Sentences on how to read it. `--notes short` shows only these."""
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    signatures: Sequence[str] = ()
    topic: str = ""
    """In plain text, neighbouring tables of one topic have their common legend and notes once, after the last."""
    label: str | None = None
    """For LaTeX's `\\ref`."""
    wide: bool | None = None
    """Whether it spans both columns of a page. By default its width decides."""
    latex_title: str | None = None
    """The user's own LaTeX, in place of the title."""
    latex_names: Mapping[str, str] = field(default_factory=dict)
    """The user's own LaTeX for some of the names in the table, by their plain text."""

    @property
    def rows(self) -> list[Row]:
        return [row for section in self.sections for row in section.rows]

    @property
    def has_headings(self) -> bool:
        return any(column.heading for column in self.columns)

    @property
    def flat_headings(self) -> list[str]:
        """For a format with one row of headings. Where there are several spans, each heading starts with its own."""
        has_spans = len({column.span for column in self.columns if column.span}) > 1
        return [
            f"{span}: {heading}" if has_spans and span and kind != "difference" else heading
            for heading, kind, span, _ in self.columns
        ]


class Document(NamedTuple):
    """The formats for reading take the `tables`, and CSV and JSON the `rows`."""

    tables: Sequence[ReportTable] = ()
    rows: Sequence[DataRow] = ()
    omissions: Sequence[str] = ()
    """Sentences on what the tables leave out."""
    notes: "Notes | None" = None
    """How much stands under each table. By default the format decides."""
    figures: Sequence[tuple[str, bytes]] = ()
    """For HTML: the title and PNG of each."""
    examples: Sequence[dict[str, Any]] = ()
    """For HTML: the data of its browser of examples."""

    @property
    def shown_tables(self) -> list[ReportTable]:
        """The tables, without the text that `notes` leaves out."""
        if self.notes in (None, "full"):
            return list(self.tables)
        return [
            replace(table, legend=table.legend if self.notes == "short" else (), warnings=(), notes=(), signatures=())
            for table in self.tables
        ]


def columns(kind: ColumnKind, *headings: str) -> list[Column]:
    return [Column(heading, kind) for heading in headings]


def with_layout(tables: Iterable[ReportTable], layout: "Layout | None") -> list[ReportTable]:
    """The first table gets the layout's caption and label, and the others that label with a number."""
    if layout is None:
        return list(tables)
    changed = []
    for number, table in enumerate(tables, start=1):
        label = f"{layout.label}-{number}" if layout.label and number > 1 else layout.label
        table = replace(table, label=label or table.label, wide=layout.wide, latex_names=layout.latex_names)
        if number == 1:
            table = replace(table, title=layout.plain_caption or table.title, latex_title=layout.latex_caption)
        changed.append(table)
    return changed


def distinct(sentences: Iterable[str | None]) -> list[str]:
    """In order, without repeats and empty ones."""
    return list(dict.fromkeys(filter(None, sentences)))
