"""Chooses the stored runs of one split, so that no report mixes validation scores with test scores."""

from collections.abc import Sequence
from pathlib import Path

from ...datasets import InputError
from ..store.folder import SEARCHES, Run, RunFolder
from .results import Results, gather, stored_runs
from .view import View, is_run_of

_LEFT_OUT = "Runs on the validation split are left out. --split valid shows them."


def results_of_one_split(
    folder: str | Path, view: View, *, all_versions: bool, systems: Sequence[str] = ()
) -> tuple[Results, list[Run]]:
    """The folder's scores on the view's split, and the runs that they are from. Raises `InputError`.

    By default that is the test split, unless the chosen datasets and tasks have only validation runs. The trials of
    `bench tune` are among the runs only if the view asks for the validation split. `systems` are those that the
    caller needs besides the view's.
    """
    trials = _complete_trials(Path(folder)) if view.split == "valid" else []
    runs = stored_runs(folder) if not trials or RunFolder.under(Path(folder)) else []
    splits = {record.split for _, record in runs if view.has_table_of(record)}
    split = view.split or ("valid" if splits == {"valid"} else "test")
    chosen = [run for run in runs if run.record.split == split] + trials
    if not chosen:
        raise InputError(f"No run under {folder} is on the {split} split. Change --split.")
    for name in [*systems, *view.systems, *view.datasets]:
        if (other := _first_named(name, runs)) and not _first_named(name, chosen):
            raise InputError(
                f"{name} has runs only on the {other.record.split} split, and not on {split}. Change --split."
            )
    results = gather(chosen, view.metrics, all_versions=all_versions, drop_unknown=view.drop_unknown)
    if not view.split and len(splits) > 1:
        results.refusals.append((None, _LEFT_OUT))
    return results, chosen


def _first_named(name: str, runs: Sequence[Run]) -> Run | None:
    """The first run of the system or dataset that has this name."""
    return next((run for run in runs if is_run_of(name, run.record) or run.record.dataset.lower() == name), None)


def _complete_trials(folder: Path) -> list[Run]:
    trials = (trial for searches in folder.expanduser().rglob(SEARCHES) for trial in RunFolder.under(searches))
    runs = [Run(trial, trial.record()) for trial in trials]
    return sorted((run for run in runs if run.record.status == "complete"), key=lambda run: run.record.started)
