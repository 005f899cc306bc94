"""`--appendix`: each system's settings, and what it took to run it."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ....core.plurals import counted
from ....systems.presets import flatten
from ...analysis.names import is_variant
from ...analysis.results import SystemScores, Table
from ...analysis.view import View
from ...config.labels import without_addresses
from ...store.record import Record
from ..model import NO_VALUE, Column, DataRow, ReportTable, Section, columns, distinct

_LIBRARIES = ("crsbench", "python", "torch", "transformers")
_TIMES = "Minutes are means over the seeds. A stage that several systems share is counted for the first that needed it."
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
            }
            for table, entry in self._entries
        ]

    def tables(self, view: View) -> list[ReportTable]:
        return [self._compute(view), self._settings(view)]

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
        headings = [Column("System", "wrapped"), *columns("text", "Dataset", "Task"), Column("Hardware", "wrapped")]
        headings += columns("number", "Seeds", "Training", "Prediction")
        legend = distinct([_TIMES, reused, software])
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
        headings = [Column("System", "wrapped"), Column("Dataset", "text"), Column("Settings", "wrapped")]
        return ReportTable("Settings.", headings, sections, label="tab:settings")


def _minutes(entry: SystemScores, part: str) -> float | None:
    seconds = [run.record.seconds[part] for run in entry.runs if part in run.record.seconds]
    return fmean(seconds) / 60 if seconds else None


def _has_reused(entry: SystemScores) -> bool:
    return any(run.record.reuse for run in entry.runs)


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
