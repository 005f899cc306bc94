"""`--unresolved`: every name in the rankings that was not simply one item, and every reply with no list."""

from collections.abc import Iterator, Sequence

from ..analysis.results import Table
from ..analysis.view import View
from ..tasks.abilities import RankingTask
from .rows import Row
from .sheet import Sheet

_FIELDS = ("system", "seed", "kind", "name", "count", "candidates")


class Unresolved:
    def __init__(self, tables: Sequence[Table]) -> None:
        runs = {
            run.folder.path: (table, entry, run) for table in tables for entry in table.entries for run in entry.runs
        }
        self.rows: list[Row] = [
            {"dataset": table.about.dataset, "split": table.about.split, "system": entry.label, "seed": run.record.seed}
            | doubt
            for table, entry, run in runs.values()
            if isinstance(table.task, RankingTask)
            for doubt in table.task.unresolved_titles(entry.seeds[run.record.seed].stored)
        ]
        """For each run, the replies and then the names, each with the commonest first."""

    def sheets(self, view: View) -> Iterator[Sheet]:
        """One for each dataset and split."""
        by_data: dict[str, list[list[str]]] = {}
        for row in self.rows:
            cells = [*(str(row[field]) for field in _FIELDS[:-1]), "; ".join(row["candidates"])]
            by_data.setdefault(f"{view.names.dataset(row['dataset'])} ({row['split']})", []).append(cells)
        for data, rows in by_data.items():
            title = f"{data} · names that are unknown, ambiguous or repeated, and replies with no list"
            yield Sheet(title, _FIELDS, rows, (0, 2, 3, 5), wrapped=(3, 5))
        if not by_data:
            yield Sheet("Every name in these runs' rankings is one item of the catalogue.", _FIELDS, [])
