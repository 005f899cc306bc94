"""`--appendix`: each system's settings, the search that chose them, and what it took to run it."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ....core.plurals import counted
from ....systems.presets import flatten
from ...analysis.effort import changed_by_hand, efforts, tuning_of
from ...analysis.names import is_variant
from ...analysis.results import SystemScores, Table
from ...analysis.view import View
from ...config.labels import without_addresses
from ...config.tune_options import Tuning
from ...store.record import Record
from ..model import NO_VALUE, Column, DataRow, ReportTable, Section, columns, distinct

_LIBRARIES = ("crsbench", "python", "torch", "transformers")
_TIMES = "Minutes are means over the seeds. A stage that several systems share is counted for the first that needed it."
_SEARCHES = (
    "A trial is one setting, run with one seed on the validation split. "
    "The first few are spread over the space, and Optuna's TPE sampler chooses the rest."
)
_SYSTEM = Column("System", "wrapped", has_names=True)
_UNTIMED = "A dash stands where the work was done elsewhere."
_REUSED = "* The run reused cached work, so it took less than the whole."


class Appendix:
    def __init__(self, tables: Sequence[Table]) -> None:
        by_run = {entry.runs[0].folder.path: (table, entry) for table in tables for entry in table.entries}
        self._entries = sorted(by_run.values(), key=lambda pair: (pair[1].trivial, pair[1].label))

    @property
    def rows(self) -> list[DataRow]:
        """One for each system, dataset and task."""
        return [
            {
                "system": entry.label,
                "dataset": table.record.dataset,
                "task": table.task.name,
                "seeds": len(entry.seeds),
                "preset": entry.record.preset,
                "hardware": _hardware(entry.record),
                "precision": entry.record.precision,
                "training_minutes": _minutes(entry, "fit"),
                "prediction_minutes": _minutes(entry, "predict"),
                "reused": _has_reused(entry),
                "settings": _settings(entry.record),
                "trials": tuning.trials if (tuning := tuning_of(entry)) else 0,
                "search_space": tuning.space if tuning else {},
            }
            for table, entry in self._entries
        ]

    def tables(self, view: View) -> list[ReportTable]:
        has_searches = any(tuning_of(entry) for _, entry in self._entries)
        return [self._compute(view), self._settings(view), *([self._searches(view)] if has_searches else [])]

    def _searches(self, view: View) -> ReportTable:
        """A system that had no search is listed too, so that a reader sees every budget."""
        rows, by_entry = [], efforts([table for table, _ in self._entries])
        for table, entry in self._entries:
            about = [view.names.system(entry), view.names.dataset(table.record.dataset)]
            if tuning := tuning_of(entry):
                space = "; ".join(f"{key}: {values}" for key, values in tuning.space.items())
                rows.append((*about, space, _criterion(tuning, entry, view), _trials(tuning)))
            elif (effort := by_entry.get(entry)) and effort.trials is None:
                rows.append((*about, "made elsewhere", "", "unknown"))
            elif effort:
                rows.append((*about, "tried by hand" if effort.trials else "not searched", "", str(effort.trials)))
        headings = [_SYSTEM, Column("Dataset", "text")]
        headings += columns("wrapped", "Search space", "Chosen by", "Trials")
        sections = [Section.of(dict.fromkeys(rows))]
        return ReportTable("Searches for settings.", headings, sections, [_SEARCHES], label="tab:searches")

    def _compute(self, view: View) -> ReportTable:
        rows = []
        versions: list[str] = []
        for table, entry in self._entries:
            record, mark = entry.record, "*" if _has_reused(entry) else ""
            minutes = (_minutes(entry, part) for part in ("fit", "predict"))
            rows.append(
                [
                    view.names.system(entry),
                    view.names.data(table),
                    table.task.name,
                    ", ".join(filter(None, [_hardware(record), record.precision])),
                    str(len(entry.seeds)),
                    *(NO_VALUE if spent is None else f"{spent:.1f}{mark}" for spent in minutes),
                ]
            )
            versions += [f"{name} {record.libraries[name]}" for name in _LIBRARIES if name in record.libraries]
        reused = _REUSED if any(_has_reused(entry) for _, entry in self._entries) else ""
        software = f"Software: {', '.join(distinct(versions))}." if versions else ""
        headings = [_SYSTEM, *columns("text", "Dataset", "Task"), Column("Hardware", "wrapped")]
        headings += columns("number", "Seeds", "Training", "Prediction")
        legend = distinct([_TIMES, _UNTIMED if any(NO_VALUE in row for row in rows) else "", reused, software])
        return ReportTable("Compute, in minutes.", headings, [Section.of(rows)], legend, label="tab:compute")

    def _settings(self, view: View) -> ReportTable:
        """A variant's settings are given as its changes to the nearest earlier row's."""
        sections = []
        listed: dict[tuple[str, str], SystemScores] = {}
        for table, entry in self._entries:
            settings = _settings(entry.record)
            name, dataset = view.names.system(entry), view.names.dataset(table.record.dataset)
            if not settings or ((name, dataset) in listed and _settings(listed[name, dataset].record) == settings):
                continue
            alike = {row: _settings(earlier.record) for row, earlier in listed.items() if is_variant(entry, earlier)}
            changes = {row: _changes(settings, base) for row, base in alike.items() if base.keys() == settings.keys()}
            text = _text(settings)
            if changes:
                row, changed = min(changes.items(), key=lambda pair: len(pair[1]))
                text = f"As {' on '.join(row)}" + (f", but {_text(changed)}" if changed else "")
            sections.append(Section.of([[name, dataset, text]]))
            listed[name, dataset] = entry
        headings = [_SYSTEM, Column("Dataset", "text"), Column("Settings", "wrapped", has_names=True)]
        return ReportTable("Settings.", headings, sections, label="tab:settings")


def _criterion(tuning: Tuning, entry: SystemScores, view: View) -> str:
    """`recall@10, standard protocol`, and all in which the search differed from the row: data, preset and values."""
    sample = f"a sample of {counted(tuning.limit, 'dialogue')}" if tuning.limit else ""
    dataset = view.names.dataset(tuning.dataset) if tuning.dataset != entry.record.dataset else ""
    data = " of ".join(filter(None, [sample, dataset]))
    changed = " and ".join(changed_by_hand(entry))
    parts = [
        f"{tuning.metric}, {tuning.protocol} protocol",
        data and f"on {data}",
        f"with the preset {tuning.preset}" if tuning.preset not in (None, entry.record.preset) else "",
        changed and f"but {changed} then changed by hand",
    ]
    return ", ".join(distinct(parts))


def _trials(tuning: Tuning) -> str:
    """`20 (6 stopped early, 1 failed), and 8 in other searches`."""
    counts = {"stopped early": tuning.stopped, "failed": tuning.failed}
    unfinished = ", ".join(f"{count} {how}" for how, count in counts.items() if count)
    text = f"{tuning.trials} ({unfinished})" if unfinished else str(tuning.trials)
    return f"{text}, and {tuning.other_trials} in other searches" if tuning.other_trials else text


def _minutes(entry: SystemScores, part: str) -> float | None:
    seconds = [record.seconds[part] for record in _timed(entry) if part in record.seconds]
    return fmean(seconds) / 60 if seconds else None


def _has_reused(entry: SystemScores) -> bool:
    return any(record.reuse or (_repeats_a_trial(record) and record.stages) for record in _timed(entry))


def _timed(entry: SystemScores) -> list[Record]:
    """A winner's first seed takes its stages from its trial, so it is left out where there are others."""
    records = [run.record for run in entry.runs]
    return [record for record in records if not _repeats_a_trial(record)] or records


def _repeats_a_trial(record: Record) -> bool:
    return record.tuning is not None and record.seed == 0


def _hardware(record: Record) -> str:
    hardware = record.hardware
    if hardware.get("gpu"):
        return str(hardware["gpu"])
    threads = counted(hardware["threads"], "thread") if "threads" in hardware else None
    return ", ".join(filter(None, [hardware.get("cpu") or hardware.get("machine"), threads]))


def _settings(record: Record) -> dict[str, Any]:
    settings = flatten(record.settings)
    return {key: without_addresses(value) if isinstance(value, str) else value for key, value in settings.items()}


def _changes(settings: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if other[key] != value}


def _text(settings: dict[str, Any]) -> str:
    """`a = 1; graph: size = 8, layers = 2`, with the settings of each group together."""
    groups: dict[str, list[str]] = {"": []}
    for key, value in settings.items():
        group, _, name = key.rpartition(".")
        groups.setdefault(group, []).append(f"{name} = {'none' if value in (None, '') else value}")
    texts = {group: ", ".join(pairs) for group, pairs in groups.items() if pairs}
    return "; ".join(f"{group}: {text}" if group else text for group, text in texts.items())
