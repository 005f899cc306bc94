"""The sentences that say when a table's rows were not tuned alike, or were chosen with the test set in view."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ..analysis.effort import Effort, changed_by_hand, efforts
from ..analysis.results import SystemScores, Table
from ..analysis.view import View
from .model import distinct

Efforts = Mapping[SystemScores, Effort]


def on_tuning(tables: Sequence[Table], view: View) -> list[str]:
    """For a legend."""
    by_entry = efforts(tables)
    openings = {
        "The rows had unlike tuning budgets, in trials on validation data": _budgets,
        "Several settings of one system were run on the test set": _test_settings,
        "Settings were changed by hand after their search": _changes_by_hand,
    }
    sentences = []
    for opening, listing in openings.items():
        if listed := "; ".join(_by_dataset(listing, tables, by_entry, view)):
            sentences.append(f"{opening}: {listed}.")
    return sentences


def _by_dataset(
    listing: Callable[[Efforts, View], str], tables: Sequence[Table], by_entry: Efforts, view: View
) -> Iterator[str]:
    """Each distinct listing, with the names of its datasets unless it holds for all."""
    datasets: dict[str, list[str]] = {}
    for table in tables:
        if listed := listing({entry: by_entry[entry] for entry in table.entries if entry in by_entry}, view):
            datasets.setdefault(listed, []).append(view.names.dataset(table.record.dataset))
    count = len({table.record.dataset for table in tables})
    for listed, names in datasets.items():
        yield listed if len(distinct(names)) == count else f"{listed} on {' and '.join(distinct(names))}"


def _budgets(rows: Efforts, view: View) -> str:
    systems: dict[int | None, list[str]] = {}
    for entry, effort in sorted(rows.items(), key=lambda row: -(row[1].trials or 0)):
        systems.setdefault(effort.trials, []).append(view.names.system(entry))
    if len(systems) < 2 or not any(systems):
        return ""
    return ", ".join(
        f"{'unknown' if trials is None else trials or 'none'} for {' and '.join(names)}"
        for trials, names in systems.items()
    )


def _changes_by_hand(rows: Efforts, view: View) -> str:
    changed = ((entry, changed_by_hand(entry)) for entry in rows)
    return ", ".join(f"{' and '.join(keys)} of {view.names.system(entry)}" for entry, keys in changed if keys)


def _test_settings(rows: Efforts, view: View) -> str:
    several = (
        (entry.record.system, effort.test_settings) for entry, effort in rows.items() if effort.test_settings > 1
    )
    return ", ".join(distinct(f"{count} of {view.names.bare_system(system)}" for system, count in several))
