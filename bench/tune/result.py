"""What `tune` returns: the winners' report, after a table of each search's trials."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.plurals import counted
from ..analysis.results import Results
from ..analysis.view import View
from ..reports.model import NO_VALUE, Column, Document, ReportTable, Section, columns
from ..reports.report import Report
from ..reports.writers import render
from .search import Search


class TuneReport(Report):
    """The scores of the winners. Printing it gives each search's trials first.

    Attributes:
        trials: A dict for each trial, with its `system`, `dataset`, `task`, `trial` (its number), `settings` (as
            text), `state` and validation `score`. `is_winner` marks the best of each search.
        configs: The files that repeat the winners' runs.
    """

    def __init__(
        self, results: Results, view: View, searches: Sequence[Search], configs: Mapping[Search, Path]
    ) -> None:
        super().__init__(results, view)
        self._trial_tables = [_table(search, configs.get(search)) for search in searches if search.stored.trials]
        self.trials = [row for search in searches for row in _rows(search, has_winner=search in configs)]
        self.configs = list(configs.values())

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [render(Document(self._trial_tables), "table"), self.render()]))


def _rows(search: Search, *, has_winner: bool) -> list[dict[str, Any]]:
    job, best = search.subject.job, search.stored.best(search.subject.metric)
    return [
        {
            "system": job.name,
            "dataset": job.dataset.name,
            "task": job.task,
            "trial": trial.number,
            "settings": search.subject.shown(trial.point),
            "state": trial.state,
            "score": trial.score,
            "is_winner": has_winner and trial is best,
        }
        for trial in search.stored.trials
    ]


def _table(search: Search, config: Path | None) -> ReportTable:
    subject, trials = search.subject, search.stored.trials
    rows = [
        [
            str(row["trial"]),
            *row["settings"].values(),
            NO_VALUE if row["score"] is None else f"{row['score']:.4f}",
            "winner" if row["is_winner"] else "" if row["state"] == "complete" else row["state"],
        ]
        for row in _rows(search, has_winner=bool(config))
    ]
    failed: dict[str, list[str]] = {}
    for trial in trials:
        if trial.state == "failed":
            failed.setdefault(trial.cause, []).append(str(trial.number))
    return ReportTable(
        f"{subject.title} · {subject.config.tune.protocol} · {counted(len(trials), 'trial')} on validation data",
        [*columns("number", "trial", *subject.space, subject.metric.heading), Column("result", "text")],
        [Section.of(rows)],
        legend=[f"To repeat the winner's runs: bench run --config {shlex.quote(str(config))}"] if config else [],
        warnings=[f"Failed (trial {', '.join(numbers)}): {cause}" for cause, numbers in failed.items()],
    )
