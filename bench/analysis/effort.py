"""How many settings were tried for each row of a table: on validation data, and on the test set itself."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...core.digest import digest
from ...core.errors import InputError
from ...systems.presets import flatten
from ...systems.registry import is_saved
from ..config.tune_options import Tuning
from ..store.folder import RunFolder
from ..store.record import UNLABELLED, Record
from .results import SystemScores, Table


class Effort(NamedTuple):
    trials: int | None
    """The settings that were tried on validation data, by `bench tune` or by hand. None if that is not known."""
    test_settings: int
    """The settings of the row's system that were run on the test set."""


def tuning_of(entry: SystemScores) -> Tuning | None:
    """The search that chose the row's settings. Seeds that were added by a later `bench run` may not know of it."""
    records = sorted((run.record for run in entry.runs), key=lambda record: record.requested, reverse=True)
    return next((record.tuning for record in records if record.tuning), None)


def values_as_json(settings: Mapping[str, Any], keys: Iterable[str]) -> dict[str, str]:
    """Of some dotted keys, in settings as a record stores them."""
    values = flatten(settings)
    return {key: json.dumps(values.get(key), sort_keys=True) for key in keys}


def changed_by_hand(entry: SystemScores) -> list[str]:
    """The searched settings in which the row differs from the winner of its search."""
    chosen = tuning.chosen if (tuning := tuning_of(entry)) else {}
    return [key for key, value in values_as_json(entry.record.settings, chosen).items() if value != chosen[key]]


def efforts(tables: Sequence[Table]) -> dict[SystemScores, Effort]:
    """For each row of the test tables, but for a trivial baseline whose settings are unchanged.

    All runs that are stored beside the rows count, also those that a table leaves out or that have been replaced.
    """
    on_test_sets = (entry for table in tables for entry in table.entries if entry.record.split == "test")
    entries = [entry for entry in on_test_sets if not entry.trivial or entry.record.changes or tuning_of(entry)]
    folders = {run.folder.path.parent for entry in entries for run in entry.runs}
    beside: dict[tuple[str | None, ...], list[Record]] = {}
    for path in (path for folder in folders for path in folder.glob("*/")):
        with suppress(InputError):  # it is no run, or one that cannot be read
            if (record := RunFolder(path).record()).status == "complete":
                beside.setdefault(_subject(record), []).append(record)
    tried = {
        subject: (
            _settings_among(record for record in records if record.split == "valid" and not record.tuning),
            _settings_among(record for record in records if record.split == "test"),
        )
        for subject, records in beside.items()
    }
    result = {}
    for entry in entries:
        on_validation, on_test = tried.get(_subject(entry.record), (0, 1))
        by_hand = on_validation if on_validation > 1 else 0  # a single setting is no choice
        searched = tuning.trials + tuning.other_trials if (tuning := tuning_of(entry)) else 0
        trials = by_hand + searched
        result[entry] = Effort(None if not trials and _was_made_elsewhere(entry.record) else trials, on_test)
    return result


def _was_made_elsewhere(record: Record) -> bool:
    """A file of predictions, which alone has no times, a service or a saved system may have been tuned in any way."""
    return not record.seconds or record.has_history or is_saved(record.system)


def _subject(record: Record) -> tuple[str | None, ...]:
    return record.system, record.preset, record.backbones.get("llm"), record.task, record.data_fingerprint


def _settings_among(records: Iterable[Record]) -> int:
    own = ({key: value for key, value in record.settings.items() if key not in UNLABELLED} for record in records)
    return len(set(map(digest, own)))
