"""`compare --examples`: the examples on which one system does better or worse than another."""

from collections.abc import Sequence
from statistics import fmean

from ...metrics import Metric
from ..analysis.results import SystemScores, Table
from ..analysis.view import View
from .example_rows import example_scores
from .rows import Row, about_table
from .sheet import Sheet

_LISTED = 20
"""Of each kind, in a table. The rows have all."""
_LONGEST_CELL = 70
_ROUNDING = 1e-12


def changed_examples(table: Table, view: View) -> tuple[list[Row], Sheet]:
    """Of a table with two rows, A and B. The largest changes come first, and scores are means over the seeds."""
    metric = view.headline(table) if view.metrics else table.task.diagnostic_metric
    first, second = table.entries
    ours, theirs = (_examples(entry, table, metric, view) for entry in table.entries)
    rows: list[Row] = []
    for id in (id for id in ours if id in theirs):
        (about, a), (other, b) = ours[id], theirs[id]
        if abs(a - b) > _ROUNDING:
            rows.append(
                {"id": id, "dialogue": about["dialogue"], "turn": about["turn"], "a": first.label, "b": second.label}
                | about_table(table)
                | {"metric": metric.name, "score_a": a, "score_b": b, "difference": a - b}
                | {"change": "better" if metric.gain(a - b) > 0 else "worse", "label": about["label"]}
                | {"prediction_a": about["prediction"], "prediction_b": other["prediction"]}
            )
    rows.sort(key=lambda row: (row["change"] == "better", -abs(row["difference"])))
    worse, better = ([row for row in rows if row["change"] == change] for change in ("worse", "better"))
    title = (
        f"On {metric.heading}, A is worse on {len(worse):,} examples, better on {len(better):,}, and level on "
        f"{len(ours) - len(rows):,}."
    )
    header = ["A is", "example", "A", "B", "label", "A's prediction", "B's prediction"]
    cells = [_cells(row, metric, view) for row in [*worse[:_LISTED], *better[:_LISTED]]]
    notes = ["--format csv lists them all."] if len(cells) < len(rows) else []
    return rows, Sheet(title, header, cells, (0, 1, 4, 5, 6), notes, wrapped=(4, 5, 6))


def _examples(entry: SystemScores, table: Table, metric: Metric, view: View) -> dict[str, tuple[Row, float]]:
    """By id: the first seed's fields, and the mean score."""
    only = view.model_copy(update={"metrics": [metric]})
    found: dict[str, tuple[Row, list[float]]] = {}
    for run in entry.runs:
        for about, scores in example_scores(table, entry, run, only):
            if scores.get(metric.name) is not None:
                found.setdefault(about["id"], (about, []))[1].append(scores[metric.name])
    return {id: (about, fmean(scores)) for id, (about, scores) in found.items()}


def _cells(row: Row, metric: Metric, view: View) -> list[str]:
    scores = (view.number(metric, row[name]) for name in ("score_a", "score_b"))
    return [
        row["change"],
        row["id"],
        *scores,
        *(_short(row[name]) for name in ("label", "prediction_a", "prediction_b")),
    ]


def _short(value: str | Sequence[str]) -> str:
    text = value if isinstance(value, str) else "; ".join(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 3]}..."
