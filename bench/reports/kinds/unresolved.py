"""`--unresolved`: every name in the rankings that is not exactly one item, and every reply with no list."""

from collections.abc import Iterator, Sequence

from ...analysis.results import Table
from ...analysis.view import View
from ...tasks.abilities import RankingTask
from ..model import Column, DataRow, ReportTable, Section

_COLUMNS = (
    Column("system", "text"),
    Column("seed", "number"),
    Column("kind", "text"),
    Column("name", "wrapped"),
    Column("count", "number"),
    Column("candidates", "wrapped"),
)


class Unresolved:
    def __init__(self, tables: Sequence[Table]) -> None:
        runs = {
            scores.run.folder.path: (table, entry, scores)
            for table in tables
            for entry in table.entries
            for scores in entry.by_seed
        }
        self.rows: list[DataRow] = [
            {"dataset": table.record.dataset, "split": table.record.split, "system": entry.label}
            | {"seed": scores.run.record.seed, **title}
            for table, entry, scores in runs.values()
            if isinstance(table.task, RankingTask)
            for title in table.task.unresolved_titles(scores.stored)
        ]
        """For each run, the replies and then the names, each with the commonest first."""

    def tables(self, view: View) -> Iterator[ReportTable]:
        """One for each dataset and split."""
        by_data: dict[str, list[list[str]]] = {}
        for row in self.rows:
            cells = [*(str(row[column.heading]) for column in _COLUMNS[:-1]), "; ".join(row["candidates"])]
            by_data.setdefault(f"{view.names.dataset(row['dataset'])} ({row['split']})", []).append(cells)
        for data, rows in by_data.items():
            title = f"{data} · names that are unknown, ambiguous or repeated, and replies with no list"
            yield ReportTable(title, _COLUMNS, [Section.of(rows)])
        if not by_data:
            yield ReportTable("Every name in these runs' rankings is one item of the catalogue.", _COLUMNS, [])
