"""What a table must say of the scores whose `n` is not that of its title."""

from collections.abc import Iterator, Sequence

from ...metrics import Metric
from ..analysis.results import Table
from ..analysis.sample_size import sample_size
from ..analysis.view import View


def of_tables(tables: Sequence[Table], view: View) -> Iterator[str]:
    """A sentence for each table that has such scores."""
    for table in tables:
        columns: dict[str, list[str]] = {}
        for metric in view.columns(table):
            if sizes := _sizes(table, metric, view):
                columns.setdefault(sizes, []).append(view.names.metric(metric))
        if columns:
            where = f"{view.names.title(table)}: " if len(tables) > 1 else ""
            listed = "; ".join(f"{sizes} in {', '.join(headings)}" for sizes, headings in columns.items())
            yield f"{where}n is not {table.n:,} everywhere: it is {listed}."


def _sizes(table: Table, metric: Metric, view: View) -> str | None:
    """`72`, or `72 (a, b) and 70 (c)` where the rows differ. None if all have the table's."""
    rows: dict[int, list[str]] = {}
    for entry in table.having(metric):
        rows.setdefault(sample_size(entry, metric, table), []).append(view.names.system(entry))
    if rows.keys() <= {table.n}:
        return None
    if len(rows) == 1:
        return f"{next(iter(rows)):,}"
    return " and ".join(f"{size:,} ({', '.join(names)})" for size, names in rows.items() if size != table.n)
