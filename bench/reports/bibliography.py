"""BibTeX for the systems, datasets, metrics and quoted figures that tables use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from ..analysis.names import Known, built_in
from ..analysis.results import Table
from ..analysis.view import View
from . import published


def cited(tables: Sequence[Table], view: View) -> list[str]:
    """The keys, in the order of first use."""
    return [key for table in tables for known in _used(table, view) if known for key in known.cite]


def as_bibtex(keys: Iterable[str]) -> str:
    """The entries of these keys, and crsbench's own."""
    text = (files(__package__) / "references.bib").read_text(encoding="utf-8")
    entries = {re.findall(r"\{(\w+),", entry)[0]: entry.strip() for entry in text.split("\n\n")}
    return "\n\n".join(entries[key] for key in dict.fromkeys([*keys, "crsbench"]))


def _used(table: Table, view: View) -> Iterator[Known | None]:
    yield built_in("datasets").get(table.record.dataset)
    yield from (built_in("systems").get(entry.record.system) for entry in table.entries)
    names = [table.task.name, *(metric.name for metric in view.columns(table))]
    judgements = (entry.judgement(metric) for entry in table.entries for metric in view.columns(table))
    names += [agreement.source for judgement in judgements if judgement for agreement in judgement.known_agreements()]
    names += published.figures([table], view)
    yield from (built_in("others").get(re.split(r"\W", name)[0]) for name in names)
