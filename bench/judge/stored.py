"""Judges the predictions of stored runs."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...core.reuse import now
from ...datasets import InputError
from ...datasets.examples import sample_ids
from ...metrics.judged import COVERAGE, PREFIX, WINS
from ...systems.judge.judge import Judge, Passage, Rating
from ...systems.judge.rubric import Rubric
from ..analysis.results import Table, gather, stored_runs
from ..analysis.rivals import rival_fingerprint
from ..analysis.view import View, one_named, require
from ..config.arguments import JudgeArguments, Systems, Tables
from ..reports.report import Report
from ..store.folder import Run, RunFolder, context_of
from ..store.judgements import UNREAD_FATE, Judgement, measured_agreements
from ..tasks.abilities import TalkTask
from ..tasks.registry import JUDGED_TASKS
from .connection import Connection, rating_notes
from .rubrics import find_rubrics


class _Judged(NamedTuple):
    run: Run
    metric: str
    judgement: Judgement


class StoredRuns:
    """The runs under a folder that can be judged, and what to judge them on."""

    def __init__(self, arguments: JudgeArguments) -> None:
        """Raises `InputError` if there are none, or a choice does not fit them."""
        self._arguments, folder = arguments, arguments.folder
        self._rubrics = find_rubrics(arguments.rubrics)
        self._view = View.of(arguments.given(Systems, Tables) | {"protocol": "standard"})
        everything = gather(stored_runs(folder)).tables
        self._with_all_rows = {table.signature: table for table in everything}
        self._tables = [table for table in self._view.select(everything) if table.task.name in JUDGED_TASKS]
        if not self._tables:
            tasks = " or ".join(JUDGED_TASKS)
            raise InputError(f"A judge reads the runs of {tasks}, and there is none under {folder} to choose.")
        for rubric in self._rubrics:
            if not any(rubric in self._rubrics_of(table) for table in self._tables):
                raise InputError(f"The rubric {rubric.name} is for whole conversations, and these runs have none.")
        if self._arguments.versus:
            require(self._arguments.versus, [self._with_all_rows[table.signature] for table in self._tables])
        self._passages = cache(self._read)

    def plan(self, connection: Connection) -> list[str]:
        return connection.dry_run(self._judge_all, self._dataset)

    def judge(self, connection: Connection) -> Report:
        """Store the scores with their runs, and report them."""
        judged = connection.run(self._judge_all, self._dataset)
        for run, metric, judgement in judged:
            run.folder.keep_judgement(metric, judgement)
        results = gather(stored_runs(self._arguments.folder))
        signatures = {table.signature for table in self._tables}
        results = results._replace(tables=[table for table in results.tables if table.signature in signatures])
        scores = dict.fromkeys(metric for _, metric, _ in judged)
        usual = {metric.name for table in results.tables for metric in table.judged}
        metrics = [name for score in scores for name in (score, score + COVERAGE) if name == score or name in usual]
        shown = {"systems": self._view.systems, "metrics": metrics, "errors": "ci"}
        return Report(results, View.of(shown | {"reference": None if self._view.systems else self._arguments.versus}))

    @property
    def _dataset(self) -> str:
        """The one dataset of the runs, by which the preset chooses the judge's model. It is empty for several."""
        names = {table.record.dataset for table in self._tables}
        return names.pop() if len(names) == 1 else ""

    def _rubrics_of(self, table: Table) -> list[Rubric]:
        rubrics = self._rubrics or find_rubrics([JUDGED_TASKS[table.task.name].rubric])
        return [rubric for rubric in rubrics if rubric.unit == "turn" or isinstance(table.task, TalkTask)]

    def _judge_all(self, judge: Judge) -> list[_Judged]:
        """Judge every table. A table's runs go to the judge together, since their prompts start alike."""
        work = self._compare if self._arguments.versus else self._rate
        pairs = ((table, rubric) for table in self._tables for rubric in self._rubrics_of(table))
        return [judged for table, rubric in pairs for judged in work(judge, table, rubric)]

    def _rate(self, judge: Judge, table: Table, rubric: Rubric) -> list[_Judged]:
        runs = [run for entry in table.entries for run in entry.runs]
        passages = [passage for run in runs for passage in self._passages(run.folder.path).values()]
        ratings = iter(judge.rate(passages, rubric))
        return [_Judged(run, PREFIX + rubric.name, self._judgement(judge, table, rubric, run, ratings)) for run in runs]

    def _compare(self, judge: Judge, table: Table, rubric: Rubric) -> list[_Judged]:
        """Compare each run with `versus`. Against itself that system gets a draw, which needs no call."""
        other = one_named(str(self._arguments.versus), self._with_all_rows[table.signature])
        if other is None:
            return []
        runs = [run for entry in dict.fromkeys([*table.entries, other]) for run in entry.runs]
        ratings = iter(judge.compare([pair for run in runs for pair in self._pairs(run, other.runs)], rubric))
        judged = []
        for run in runs:
            judgement = self._judgement(judge, table, rubric, run, ratings)
            judgement.versus = other.label
            judgement.versus_fingerprint = rival_fingerprint(other.runs)
            judged.append(_Judged(run, PREFIX + rubric.name + WINS, judgement))
        return judged

    def _judgement(
        self, judge: Judge, table: Table, rubric: Rubric, run: Run, ratings: Iterator[Rating | None]
    ) -> Judgement:
        """The run's scores. This consumes one of `ratings` for each of the run's passages."""
        by_example = {id: next(ratings) for id in self._passages(run.folder.path)}
        fingerprint, limit = judge.fingerprint(rubric), self._arguments.limit
        return Judgement(
            model=judge.model,
            rubric=rubric.name,
            levels=len(rubric.levels),
            fingerprint=fingerprint,
            limit=limit if limit and limit < table.dialogues else None,
            predictions=run.folder.predictions_fingerprint(),
            made=now(),
            notes=[*judge.notes, *rating_notes(list(by_example.values()), run.record.label, UNREAD_FATE)],
            agreements=list(measured_agreements(fingerprint)),
            scores={id: rating.score for id, rating in by_example.items() if rating},
        )

    def _pairs(self, run: Run, others: Sequence[Run]) -> list[tuple[Passage, Passage]]:
        """Each passage with that of the other system's run of the same seed or, if it has none, of its first."""
        other = next((rival for rival in others if rival.record.seed == run.record.seed), others[0])
        ours, theirs = self._passages(run.folder.path), self._passages(other.folder.path)
        return [(passage, theirs[id]) for id, passage in ours.items()]

    def _read(self, path: Path) -> dict[str, Passage]:
        """By example, for the sampled dialogues of the run in this folder."""
        folder = RunFolder(path)
        record = folder.record()
        stored, dialogues, task = folder.stored(record), folder.dialogues(), JUDGED_TASKS[record.task]
        sampled = sample_ids((label["dialogue"] for label in stored.labels), self._arguments.limit)
        return {
            label["id"]: Passage.of(context_of(label["dialogue"], label["turn"], dialogues), turns)
            for label, turns in zip(stored.labels, task.predicted_turns(stored), strict=True)
            if label["dialogue"] in sampled
        }
