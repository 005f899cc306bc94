"""A summary: the scores that several configs keep in one folder, with each system once."""

import csv
import io
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from ...core.errors import InputError
from ...core.reading import File
from ...metrics.costs import LATENCY
from ...systems.progress import Progress
from ..analysis.contrasts import compare_all
from ..analysis.results import Results, SystemScores, Table, gather, stored_runs
from ..analysis.view import View
from ..config.layout import StudySummary
from ..config.run_config import RunConfig
from ..exchange.score import score
from ..judge.judge import judge
from ..profile.profile import profile_systems
from ..reports.report import Report
from ..reports.writers.csv import as_written
from ..run.run import results_of
from ..store.output import make_folder, write
from .figures import panels_of, view_of
from .paper import Made

Row = dict[str, str]
Key = tuple[str, ...]
"""A row's values in the columns of `_SYSTEM` or of `_SCORE`."""

SCORES, DIFFERENCES = "summary.csv", "differences.csv"
_SYSTEM = ("dataset", "task", "split", "limit", "simulator", "turns", "label")
"""The columns that tell one system's rows from another's."""
_SCORE = (*_SYSTEM, "protocol", "metric")
_OF_NEIGHBOURS = {"versus", "test", "p", "p_holm", "remark", "warnings", "quoted_from"}
"""A report's columns that depend on the other rows of its table, and so cannot be merged."""


class Summary:
    def __init__(self, file: Path, config: RunConfig) -> None:
        """Raises `InputError` for the mistakes that can be seen before anything is run."""
        self._config = config
        self._asked = config.summary or StudySummary()
        if config.tables:
            raise InputError(f"{file} has both [summary] and [[tables]]. Put the tables in a config of their own.")
        if self._asked.predictions and (len(config.datasets), len(config.tasks)) != (1, 1):
            raise InputError(f"{file} has predictions to score, so it needs one dataset and one task.")
        views = [View.of({"metrics": self._asked.metrics}, str(file)), *map(view_of, config.figures)]
        self._metrics = list({metric.name: metric for view in views for metric in view.metrics}.values())

    def make(self, folder: Path, progress: Progress, *, stored: bool) -> Made:
        """Rows of systems that are not run stay as they are. If a run fails, all do."""
        for name in (SCORES, DIFFERENCES):
            read_rows(folder / name)  # a damaged file is refused before anything is run
        if self._config.profile.model_fields_set and not stored:
            return self._make_timings(folder, progress)
        results = gather(stored_runs(self._config.out), self._metrics) if stored else self._run(progress)
        if results.failures:
            return Made([], [], results.failures)
        with _lock(folder):
            return self._merge(folder, results)

    def _make_timings(self, folder: Path, progress: Progress) -> Made:
        timed = profile_systems(self._config, progress)
        if timed.failures:
            return Made([], [], timed.failures)
        new = _parsed(timed.render("csv"))
        with _lock(folder):
            rows = merged(read_rows(folder / SCORES), new, {_key(row, _SYSTEM) for row in new})
            return Made([write_rows(folder / SCORES, rows)], [], [])

    def _merge(self, folder: Path, results: Results) -> Made:
        old, differences = read_rows(folder / SCORES), read_rows(folder / DIFFERENCES)
        new = self._rows(results, old)
        outdated = outdated_systems(old, new, _blank_scores(results))
        rows = merged(old, new, outdated)
        replaced = sorted(
            f"The rows of {label} on {data}, {task}, were replaced." for data, task, *_, label in outdated
        )
        made = Made([write_rows(folder / SCORES, rows)], replaced, [])
        scores = {_key(row, _SCORE): row for row in rows}
        tables = self._stored_tables(results.tables, scores)
        differences += self._differences(tables, made.warnings)
        if differences:
            current = {_key(row, (*_SCORE, "versus")): row for row in differences if is_current(row, scores)}
            made.files.append(write_rows(folder / DIFFERENCES, current.values()))
        made.files.extend(self._figures(folder, tables, made.warnings))
        return made

    def _run(self, progress: Progress) -> Results:
        config, asked = self._config, self._asked
        if missing := [f"There is no file {given.file}." for given in asked.predictions if not given.file.exists()]:
            return Results([], missing, [])
        where = config.model_dump(include={"split", "limit", "every_turn", "out", "data_dir"})
        for given in asked.predictions:
            score(**given.model_dump(), dataset=config.datasets[0], task=config.tasks[0], **where)
        results = results_of(config, progress, self._metrics)
        if results.failures:
            return results
        if asked.rubrics:
            judge(config.out, rubrics=asked.rubrics, device=config.device)
        paths = {run.folder.path for table in results.tables for entry in table.entries for run in entry.runs}
        names = {given.name for given in asked.predictions}
        runs = [run for run in stored_runs(config.out) if run.folder.path in paths or run.record.label in names]
        return gather(runs, self._metrics)

    def _rows(self, results: Results, old: Sequence[Row]) -> list[Row]:
        """A trivial baseline that only ran beside the config's systems does not change the summary's seeds."""
        further = [metric for metric in self._metrics if any(table.having(metric) for table in results.tables)]
        views = View(), View().with_metrics(further)
        rows = (row for view in views for row in _parsed(Report(results, view).render("csv")))
        trivial = {entry.record.system for table in results.tables for entry in table.entries if entry.trivial}
        bystanders = trivial - {name.lower() for name in self._config.systems}
        before = {_key(row, _SCORE): row for row in old}

        def has_other_seeds(row: Row) -> bool:
            earlier = before.get(_key(row, _SCORE), row)
            return earlier["seeds"] != row["seeds"] and earlier["signature"] == row["signature"]

        return [
            {name: value for name, value in row.items() if name not in _OF_NEIGHBOURS}
            for row in rows
            if not (row["system"] in bystanders and has_other_seeds(row))
        ]

    def _stored_tables(self, of_config: Sequence[Table], scores: Mapping[Key, Row]) -> list[Table]:
        """The config's tables, with all the stored systems whose scores are the summary's, from whichever config."""
        tables = []
        for table in gather(stored_runs(self._config.out), self._metrics).tables:
            if table.signature in {other.signature for other in of_config}:
                entries = [replace(entry, label=entry.record.label) for entry in table.entries]
                tables.append(replace(table, entries=[entry for entry in entries if _stands_in(scores, table, entry)]))
        return [table for table in tables if table.entries]

    def _differences(self, tables: Sequence[Table], warnings: list[str]) -> Iterator[Row]:
        """Holm's correction is over the usual scores of one pair under one protocol, as in `bench compare`."""
        for first, second in self._asked.differences:
            having = [(table, {entry.label: entry for entry in table.entries}) for table in tables]
            pairs = [(table, named[first], named[second]) for table, named in having if {first, second} <= {*named}]
            if not pairs:
                warnings.append(f"{first} was not tested against {second}: {self._config.out} lacks the runs of one.")
            for table, a, b in pairs:
                metrics = [metric for metric in View().scores(table) if a.values(metric) and b.values(metric)]
                for contrast in compare_all([(a, b, metric) for metric in metrics], "dialogues"):
                    low, high = contrast.difference.interval or ("", "")
                    yield dict(zip(_SCORE, _score_key(table, a, contrast.metric.name), strict=True)) | {
                        "versus": b.label,
                        "mean": str(a.mean(contrast.metric)),
                        "mean_versus": str(b.mean(contrast.metric)),
                        "difference": str(contrast.difference.value),
                        "low": str(low),
                        "high": str(high),
                        "p_holm": str(contrast.adjusted or ""),
                        "significant": str(contrast.significant),
                    }

    def _figures(self, folder: Path, tables: Sequence[Table], warnings: list[str]) -> Iterator[Path]:
        from ..reports.figures.drawing import picture

        for figure in self._config.figures:
            try:
                yield write(folder / f"{figure.name}.png", picture(panels_of(figure, tables), "png"))
            except InputError as error:
                warnings.append(f"{figure.name}.png was not drawn again. {error}")


def _lock(folder: Path) -> FileLock:
    """Held from reading a summary to writing it, so that studies which run side by side keep each other's rows."""
    return FileLock(make_folder(folder) / ".summary.lock")


def outdated_systems(old: Iterable[Row], new: Iterable[Row], blank: Collection[Key]) -> set[Key]:
    """Those with an old score that is now blank, has another value or has other seeds. A latency always differs."""
    after = {_key(row, _SCORE): row for row in new}
    outdated = set()
    for row in old:
        now = after.get(_key(row, _SCORE), row)
        has_moved = row["metric"] != LATENCY.name and not _same_mean(row, now)
        if has_moved or row.get("seeds") != now.get("seeds") or _key(row, _SCORE) in blank:
            outdated.add(_key(row, _SYSTEM))
    return outdated


def merged(old: Iterable[Row], new: Iterable[Row], outdated: Collection[Key]) -> list[Row]:
    """An outdated system loses all its old rows. Any other keeps those that have no newer signature."""
    before, after = ({_key(row, _SCORE): row for row in rows} for rows in (old, new))
    kept = {
        key: row
        for key, row in before.items()
        if _key(row, _SYSTEM) not in outdated and after.get(key, row).get("signature") == row.get("signature")
    }
    return sorted((after | kept).values(), key=lambda row: _key(row, _SCORE))


def _blank_scores(results: Results) -> set[Key]:
    entries = ((table, entry) for table in results.tables for entry in table.entries)
    return {_score_key(table, entry, name) for table, entry in entries for name in entry.first.summary.blanks}


def is_current(difference: Row, scores: Mapping[Key, Row]) -> bool:
    """Whether both its sides still have the scores that it was taken between."""
    other = difference | {"label": difference["versus"], "mean": difference["mean_versus"]}
    return all(_same_mean(scores.get(_key(side, _SCORE), {}), side) for side in (difference, other))


def read_rows(path: Path) -> list[Row]:
    """There are none if there is no such file. Raises `InputError` for a file that is no summary."""
    rows = _parsed(File.read(path).text()) if path.expanduser().exists() else []
    if any(None in (*row, *row.values()) or not row.keys() >= {"dataset", "task", "label"} for row in rows):
        raise InputError(f"{path} is not as `bench study` wrote it. Restore it, or choose another --output.")
    return rows


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    return write(path, as_written(list(rows)))


def _parsed(text: str) -> list[Row]:
    return list(csv.DictReader(io.StringIO(text)))


def _key(row: Row, columns: Sequence[str]) -> Key:
    return tuple(row.get(name, "") for name in columns)


def _score_key(table: Table, entry: SystemScores, metric: str) -> Key:
    record = table.record
    examples = (record.split, str(record.limit or ""), record.setup or "", "every" if record.every_turn else "")
    return (record.dataset, record.task, *examples, entry.label, table.protocol, metric)


def _stands_in(scores: Mapping[Key, Row], table: Table, entry: SystemScores) -> bool:
    """Whether the summary has this system, with these scores."""
    rows = {metric: scores.get(_score_key(table, entry, metric.name)) for metric in View().scores(table)}
    same = [_same_mean(row, {"mean": str(entry.mean(m))}) for m, row in rows.items() if row and entry.values(m)]
    return bool(same) and all(same)


def _same_mean(one: Row, other: Row) -> bool:
    return math.isclose(float(one.get("mean", "nan")), float(other.get("mean", "nan")))
