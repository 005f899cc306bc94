"""`Output`: the result of a command other than `report`, which can be printed or rendered in any format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from .model import DataRow, Document, ReportTable
from .writers import render


@dataclass(frozen=True)
class Output:
    """What `compare`, `profile`, `read_ratings` and `judge_agreement` return. Printing it gives the tables.

    Attributes:
        rows: The result as dicts, fit for a data frame.
        failures: A sentence for each system that could not be measured.
        omissions: A sentence for all that the tables leave out. Only the plain text ends with them.
    """

    rows: list[DataRow]
    tables: Sequence[ReportTable]
    paper_tables: Sequence[ReportTable] = ()
    """For Markdown, LaTeX and HTML, if their tables are not the terminal's."""
    failures: Sequence[str] = ()
    omissions: Sequence[str] = ()
    prints_omissions: ClassVar[bool] = True

    def render(self, format: str = "table") -> str:
        """Return the result as `table`, `markdown`, `latex`, `html`, `csv` or `json`, or raise `InputError`."""
        if format.lower() == "table":
            return render(Document(self.tables, omissions=self.omissions), format)
        return render(Document(self.paper_tables or self.tables, self.rows), format)

    def __str__(self) -> str:
        return self.render()
