"""Scores as rows of data: one for each system, dataset, task, protocol and metric."""

from collections.abc import Mapping, Sequence

from ....metrics import Metric
from ....metrics.costs import PROFILE
from ....metrics.stats.inference import seed_error
from ...analysis import contrasts
from ...analysis.names import display_name
from ...analysis.results import SystemScores, Table
from ...analysis.sample_size import sample_size
from ...analysis.signatures import metric_signature
from ...analysis.view import View, usual_metrics
from .. import notes, published
from ..model import DataRow, distinct
from ..table_warnings import table_warnings


def score_rows(
    table: Table,
    unfiltered: Sequence[Table],
    view: View,
    family: Mapping[tuple[SystemScores, Metric], contrasts.Contrast] | None = None,
) -> list[DataRow]:
    """A metric that is blank for a system has no row. The `notes` of the system's other rows say why.

    `family` has the table's tests, if they are corrected together with those of other tables.
    """
    tested = contrasts.by_cell([table], view) if family is None else family
    warnings = table_warnings(table, unfiltered, view)

    def row(entry: SystemScores, metric: Metric, row_notes: list[str]) -> DataRow:
        record, contrast = entry.record, tested.get((entry, metric))
        low, high = entry.interval(metric) or (None, None)
        return {
            "system": record.system,
            "label": entry.label,
            **table_fields(table),
            "metric": metric.name,
            "mean": entry.mean(metric),
            "se": seed_error(entry.values(metric)),
            "low": low,
            "high": high,
            "values": entry.values(metric),
            "n": sample_size(entry, metric, table),
            "seeds": len(entry.seeds),
            "versus": contrast.versus.label if contrast else None,
            "test": contrast.difference.test if contrast else None,
            "p": contrast.difference.p if contrast else None,
            "p_holm": contrast.adjusted if contrast else None,
            "remark": (contrast.difference.remark or None) if contrast else None,
            "signature": metric_signature(table.signature, metric, entry.judge_signature(metric)),
            "preset": record.preset,
            "precision": record.precision,
            "backbones": record.backbones,
            "notes": distinct([*row_notes, notes.on_judge(entry, metric)]),
            "warnings": warnings,
            "quoted_from": None,
            "simulator": record.setup,
            "display_name": display_name(entry),
            "turns": "every" if record.every_turn else None,
        }

    rows: list[DataRow] = []
    metrics = view.metrics or dict.fromkeys([*usual_metrics(table), *PROFILE])
    columns = view.columns(table)
    for entry in table.entries:
        row_notes = [*entry.record.data_notes, *notes.on_labels([table]), *notes.on_row(entry, table, columns, view)]
        rows += [row(entry, metric, row_notes) for metric in metrics if entry.values(metric)]
    blank = dict.fromkeys(rows[0] if rows else ())
    for source, systems in published.figures([table], view).items():
        for name, figures in systems.items():
            quoted = blank | {"system": name, "label": name, **table_fields(table), "quoted_from": source}
            rows += [quoted | {"metric": metric.name, "mean": float(text)} for (_, metric), text in figures.items()]
    return rows


def table_fields(table: Table) -> DataRow:
    """The fields that say what was scored."""
    record = table.record
    return {
        "dataset": record.dataset,
        "task": record.task,
        "split": record.split,
        "limit": record.limit,
        "protocol": table.protocol,
    }
