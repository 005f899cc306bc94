"""`compare`'s rows and tables. Each is of a `Table` with two systems, A and B."""

from collections.abc import Sequence
from statistics import fmean

from ....core.plurals import counted
from ....metrics import Metric
from ....metrics.stats.inference import POWER
from ...analysis import contrasts
from ...analysis.contrasts import Contrast
from ...analysis.results import SystemScores, Table
from ...analysis.sample_size import sample_size
from ...analysis.signatures import metric_signature
from ...analysis.view import View
from .. import notes
from ..latex_labels import latex_label
from ..model import NO_VALUE, DataRow, ReportTable, Section, columns
from .examples import rows_of_system
from .score_rows import table_fields

_CHANGES_LISTED = 20
"""In each direction, in a table. The rows of data have all."""
_LONGEST_CELL = 70
_ROUNDING = 1e-12
_DETECTABLE = f"Detectable: the smallest true difference that the test would find {POWER:.0%} of the time."


def comparison_rows(table: Table, tested: Sequence[Contrast]) -> list[DataRow]:
    return [_row(table, contrast, contrasts.count_tested(tested)) for contrast in tested]


def _row(table: Table, contrast: Contrast, comparisons: int) -> DataRow:
    a, b, metric, difference, adjusted = contrast
    low, high = difference.interval or (None, None)
    return {
        "a": a.label,
        "b": b.label,
        "dataset": table.record.dataset,
        "task": table.task.name,
        "protocol": table.protocol,
        "metric": metric.name,
        "mean_a": a.mean(metric),
        "mean_b": b.mean(metric),
        "difference": difference.value,
        "low": low,
        "high": high,
        "p": difference.p,
        "p_holm": adjusted,
        "significant": contrast.significant,
        "test": difference.test,
        "remark": difference.remark or None,
        "n": min(sample_size(side, metric, table) for side in (a, b)),
        "dialogues": table.dialogues,
        "seeds_a": len(a.seeds),
        "seeds_b": len(b.seeds),
        "signature": metric_signature(table.signature, metric, a.judge_signature(metric)),
        "detectable": difference.detectable(comparisons),
        "simulator": table.record.setup,
    }


def comparison_table(table: Table, tested: Sequence[Contrast], view: View, *, for_paper: bool) -> ReportTable:
    """For a paper, the systems' names head their columns, and the uncorrected p and the verdict are left out."""
    a, b = map(view.names.system, table.entries)
    legend = [f"Test: {contrasts.method(tested, view.test)}. {contrasts.COVERS[view.test]}"]
    if any(contrast.adjusted is not None for contrast in tested):
        dash = " A significant difference has a dash there." if any(each.significant for each in tested) else ""
        legend.append(_DETECTABLE + dash)
    if for_paper:
        a, b = (f"{a} (A)", f"{b} (B)") if a == b else (a, b)
        title = f"{a} against {b}. {view.names.title(table)}; n = {table.n:,}."
        headings = ["Metric", a, b, "Difference", "95% interval", "p (Holm)", "Detectable"]
        legend += [f"{test.metric.heading}: {test.difference.remark}." for test in tested if test.difference.remark]
    else:
        seeds_a, seeds_b = (counted(len(entry.seeds), "seed") for entry in table.entries)
        title = f"{table.title}\nA: {a} ({seeds_a}); B: {b} ({seeds_b})"
        headings = ["metric", "A", "B", "A - B", "95% interval", "p", "p (Holm)", "detectable", "verdict"]
    comparisons = contrasts.count_tested(tested)
    return ReportTable(
        title,
        [*columns("text", headings[0]), *columns("number", *headings[1:])],
        [Section.of(_cells(contrast, comparisons, view, for_paper=for_paper) for contrast in tested)],
        legend=[*legend, *notes.on_columns([table], view.with_metrics([contrast.metric for contrast in tested]))],
        notes=notes.on_runs([table], view),
        signatures=[table.signature],
        topic=notes.topic(table),
        label=latex_label([table], view.model_copy(update={"systems": [a, b]}), "compared"),
    )


def _cells(contrast: Contrast, comparisons: int, view: View, *, for_paper: bool) -> list[str]:
    a, b, metric, difference, adjusted = contrast
    detectable = difference.detectable(comparisons)
    cells = [
        view.names.metric(metric),
        *(view.number(metric, value) for value in (a.mean(metric), b.mean(metric), difference.value)),
        view.interval(metric, difference.interval) or NO_VALUE,
        *map(_p_text, [adjusted] if for_paper else [difference.p, adjusted]),
        view.number(metric, detectable) if detectable and not contrast.significant else NO_VALUE,
    ]
    return cells if for_paper else [*cells, difference.remark or _verdict(contrast)]


def _p_text(p: float | None) -> str:
    if p is None:
        return NO_VALUE
    return "<0.0001" if p < 1e-4 else f"{p:.4f}"


def _verdict(contrast: Contrast) -> str:
    if not contrast.significant:
        return "not significant"
    if contrast.metric.better is None:
        return "A is higher" if contrast.difference.value > 0 else "A is lower"
    return "A is better" if contrast.better else "A is worse"


def changed_examples(table: Table, view: View) -> tuple[list[DataRow], ReportTable]:
    """Those on which A is worse or better than B, with the largest changes first. Scores are means over the seeds."""
    metric = view.diagnostic_metric(table)
    a, b = table.entries
    of_a, of_b = (_mean_scores(entry, table, metric, view) for entry in table.entries)
    rows: list[DataRow] = []
    for id in (id for id in of_a if id in of_b):
        (row_a, score_a), (row_b, score_b) = of_a[id], of_b[id]
        if abs(gap := score_a - score_b) > _ROUNDING:
            rows.append(
                {"id": id, "dialogue": row_a["dialogue"], "turn": row_a["turn"], "a": a.label, "b": b.label}
                | table_fields(table)
                | {"metric": metric.name, "score_a": score_a, "score_b": score_b, "difference": gap}
                | {"change": "better" if metric.gain(gap) > 0 else "worse", "label": row_a["label"]}
                | {"prediction_a": row_a["prediction"], "prediction_b": row_b["prediction"]}
            )
    rows.sort(key=lambda row: (row["change"] == "better", -abs(row["difference"])))
    worse, better = ([row for row in rows if row["change"] == change] for change in ("worse", "better"))
    listed = [*worse[:_CHANGES_LISTED], *better[:_CHANGES_LISTED]]
    return rows, ReportTable(
        f"On {metric.heading}, A is worse on {len(worse):,} examples, better on {len(better):,}, and level on "
        f"{len(of_a) - len(rows):,}.",
        columns("text", "A is", "example")
        + columns("number", "A", "B")
        + columns("wrapped", "label", "A's prediction", "B's prediction"),
        [Section.of(_change_cells(row, metric, view) for row in listed)],
        notes=["--format csv lists them all."] if len(listed) < len(rows) else [],
    )


def _mean_scores(entry: SystemScores, table: Table, metric: Metric, view: View) -> dict[str, tuple[DataRow, float]]:
    """By example: the first seed's row, and the mean score."""
    seeds: dict[str, list[DataRow]] = {}
    for row in rows_of_system(table, entry, view.with_metrics([metric])):
        if row.get(metric.name) is not None:
            seeds.setdefault(row["id"], []).append(row)
    return {id: (rows[0], fmean(row[metric.name] for row in rows)) for id, rows in seeds.items()}


def _change_cells(row: DataRow, metric: Metric, view: View) -> list[str]:
    scores = (view.number(metric, row[name]) for name in ("score_a", "score_b"))
    texts = (_shortened(row[name]) for name in ("label", "prediction_a", "prediction_b"))
    return [row["change"], row["id"], *scores, *texts]


def _shortened(value: str | Sequence[str]) -> str:
    text = value if isinstance(value, str) else "; ".join(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 3]}..."
