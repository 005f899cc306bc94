"""Figures quoted from papers, and the tables that they may stand beside."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ...core.plurals import counted
from ...metrics import Metric
from ...metrics.text.distinct import Distinct
from ..analysis.results import Table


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


def _about(table: Table) -> list[_Source]:
    about = table.about
    return [s for s in _sources() if about.dataset in s.datasets and about.task == s.task and about.split == "test"]


def quotes(table: Table) -> Iterator[tuple[str, str, str, str]]:
    """(source, system, metric, figure)."""
    for source in _about(table):
        if table.protocol not in source.protocols:
            continue
        for system, figures in source.rows.items():
            for metric, figure in zip(source.metrics, figures.split(), strict=True):
                if figure != "-":
                    yield source.source, system, metric, figure


def caveats(table: Table) -> list[str]:
    sources = _about(table)
    here = [source for source in sources if table.protocol in source.protocols]
    elsewhere = {s.source: s.protocols[0] for s in sources}
    if not sources:
        return [f"No published figures are on file for {table.data}."]
    if here:
        return [f"Quoted, not run or tested here: {source.source}. {source.caveat}" for source in here]
    return [f"The figures of {source} stand under --protocol {protocol}." for source, protocol in elsewhere.items()]


def sample_warning(table: Table, columns: Sequence[Metric]) -> str | None:
    """What to say if `columns` have quoted figures, and the table scores only a sample of the test dialogues."""
    names = {name for _, _, name, _ in quotes(table)}
    quoted = [metric for metric in columns if metric.name in names]
    if not table.about.limit or not quoted:
        return None
    warning = f"The quoted figures are not for this sample of {counted(table.about.limit, 'dialogue')}."
    if any(isinstance(metric, Distinct) for metric in quoted):
        warning += " Distinct depends on the number of responses, so ours cannot be compared with them."
    return warning
