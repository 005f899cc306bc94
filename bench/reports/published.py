"""Figures quoted from papers, and the tables that they may stand beside."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ...core.plurals import counted
from ...metrics import Metric
from ...metrics.text.distinct import Distinct
from ..analysis.results import Table
from ..analysis.view import View


class _Source(NamedTuple):
    source: str
    caveat: str
    datasets: list[str]
    task: str
    protocols: list[str]
    metrics: list[str]
    rows: dict[str, str]


@cache
def _sources() -> list[_Source]:
    text = (files(__package__) / "published.toml").read_text(encoding="utf-8")
    return [_Source(**entry) for entry in tomllib.loads(text)["table"]]


def _sources_for(table: Table) -> list[_Source]:
    record = table.record
    if record.split != "test" or record.every_turn:
        return []
    return [source for source in _sources() if record.dataset in source.datasets and record.task == source.task]


def figures(tables: Sequence[Table], view: View) -> dict[str, dict[str, dict[tuple[Table, Metric], str]]]:
    """By source, system and column, as the source prints them. There are none without `--published`."""
    by_source: dict[str, dict[str, dict[tuple[Table, Metric], str]]] = {}
    for table in tables if view.published else ():
        metrics = view.columns(table)
        for source in (source for source in _sources_for(table) if table.protocol in source.protocols):
            for system, row in source.rows.items():
                printed = {name: text for name, text in zip(source.metrics, row.split(), strict=True) if text != "-"}
                if cells := {(table, metric): printed[metric.name] for metric in metrics if metric.name in printed}:
                    by_source.setdefault(source.source, {}).setdefault(system, {}).update(cells)
    return by_source


def caveats(table: Table) -> list[str]:
    sources = _sources_for(table)
    here = [source for source in sources if table.protocol in source.protocols]
    elsewhere = {s.source: s.protocols[0] for s in sources}
    if not sources:
        return [f"No published figures are on file for {table.data}."]
    if here:
        return [f"Quoted, not run or tested here: {source.source}. {source.caveat}" for source in here]
    return [f"The figures of {source} stand under --protocol {protocol}." for source, protocol in elsewhere.items()]


def sample_warning(table: Table, view: View) -> str | None:
    """For a table that has quoted figures, and scores only a sample of the test dialogues."""
    quoted = [metric for systems in figures([table], view).values() for row in systems.values() for _, metric in row]
    if not table.record.limit or not quoted:
        return None
    warning = f"The quoted figures are not for this sample of {counted(table.record.limit, 'dialogue')}."
    if any(isinstance(metric, Distinct) for metric in quoted):
        warning += " Distinct depends on the number of responses, so ours cannot be compared with them."
    return warning
