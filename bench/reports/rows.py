"""A report as rows of data: one for each system, dataset, task, protocol and metric."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...metrics import Metric
from ...metrics.costs import PROFILE
from ...metrics.stats.inference import seed_error
from ..analysis.names import display_name
from ..analysis.results import SystemScores, Table
from ..analysis.sample_size import sample_size
from ..analysis.signatures import metric_signature
from ..analysis.view import usual_metrics
from . import provenance
from .grid import Grid
from .judge_notes import judge_notes

Row = dict[str, Any]


def score_rows(grids: Iterable[Grid]) -> list[Row]:
    """A metric that is blank for a system has no row. The system's `notes` say why."""
    rows = []
    for grid in grids:
        measured = list(_measured(grid))
        rows += [*measured, *_quoted(grid, fields=measured[0] if measured else ())]
    return rows


def about_table(table: Table) -> Row:
    """The fields that say what was scored."""
    about = table.about
    return {
        "dataset": about.dataset,
        "task": about.task,
        "split": about.split,
        "limit": about.limit,
        "protocol": table.protocol,
    }


def _measured(grid: Grid) -> Iterator[Row]:
    (table,) = grid.tables
    metrics = grid.view.metrics or dict.fromkeys([*usual_metrics(table), *PROFILE])
    for entry in table.entries:
        notes = [*entry.record.data_notes, *provenance.own_notes(entry, table, grid.view)]
        yield from (_row(grid, entry, metric, notes) for metric in metrics if entry.values(metric))


def _row(grid: Grid, entry: SystemScores, metric: Metric, notes: list[str]) -> Row:
    (table,), record = grid.tables, entry.record
    low, high = entry.interval(metric) or (None, None)
    contrast = grid.contrasts.get((entry, metric))
    return {
        "system": record.system,
        "label": entry.label,
        **about_table(table),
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
        "notes": [*notes, *judge_notes(entry, metric)],
        "warnings": grid.warnings,
        "quoted_from": None,
        "simulator": record.setup,
        "display_name": display_name(entry),
    }


def _quoted(grid: Grid, fields: Iterable[str]) -> Iterator[Row]:
    """The published figures, with None in those of a measured row's `fields` that they lack."""
    for source, quoted in grid.quoted.items():
        for name, _, cells, _ in quoted:
            for (table, metric), cell in zip(grid.columns, cells, strict=True):
                if cell.text != "-":
                    figure = {"metric": metric.name, "mean": float(cell.text), "quoted_from": source}
                    yield dict.fromkeys(fields) | {"system": name, "label": name} | about_table(table) | figure
