"""`history`, and the tables and figures that it gives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from ....core.errors import InputError, require_known
from ....core.plurals import counted
from ....metrics import Metric
from ....metrics.costs import COST, ERROR_RATE, LATENCY, P95, TOKENS
from ...analysis.view import View, usual_metrics
from ...config.arguments import HistoryArguments, RuleOptions, Scores
from ...config.declaring import takes
from ...config.labels import label_of
from ...reports.model import NO_VALUE, Column, DataRow, Document, ReportTable, Section, columns
from ...reports.output import Output
from ...reports.writers import render
from ...store.folder import Run
from ...store.output import write
from ...store.reuse import when
from ...tasks.registry import TASKS
from ..baseline import BaselineFile, find_metrics_of
from ..check import require_use
from ..rules import Rules
from .series import ended_runs, series_of
from .steps import Checker, Step

if TYPE_CHECKING:
    from ...reports.figures.timeline import Timeline

_SHORT_COMMIT = 7
_MOST_FAILED_PANELS = 3
_LONGEST_FILE_NAME = 120


@dataclass(frozen=True)
class _Series:
    steps: Sequence[Step]
    """Oldest first."""
    asked: Sequence[Metric]
    """The metrics of `--metrics`."""
    against: str

    @property
    def title(self) -> str:
        record = self.steps[-1].record
        changes = {key: value for key, value in record.changes.items() if self._all_have(key, value)}
        table = next((step.table for step in self.steps[::-1] if step.table), None)
        parts = [label_of(record.system, changes), table.data if table else record.dataset, record.task]
        return " · ".join([*parts, table.protocol] if table else parts)

    def _all_have(self, setting: str, value: str) -> bool:
        return all(step.record.changes.get(setting) == value for step in self.steps)

    def _measured(self, metrics: Sequence[Metric]) -> list[Metric]:
        return [each for each in dict.fromkeys(metrics) if any(step.value(each) is not None for step in self.steps)]

    @property
    def _costs(self) -> list[Metric]:
        """The time and the money. Without prices, the tokens stand for the money."""
        return [*self._measured([LATENCY, P95]), *(self._measured([COST]) or self._measured(TOKENS))]

    @property
    def metrics(self) -> list[Metric]:
        usual = (metric for step in self.steps if step.table for metric in usual_metrics(step.table))
        scores = self.asked or [metric for metric in usual if metric.is_score]
        errors = [ERROR_RATE] if any(step.value(ERROR_RATE) for step in self.steps) else []
        return self._measured([*scores, *self._costs, *errors])

    @property
    def _breaks(self) -> list[int]:
        """The steps whose signature is not that of the last one with scores."""
        scored = [(place, step.table.signature) for place, step in enumerate(self.steps) if step.table]
        return [place for (_, before), (place, now) in pairwise(scored) if now != before]

    @property
    def _captions(self) -> list[str]:
        """Each step's name. Its time is added if that does not tell it from the others, as in nightly runs."""
        names = [_name(step) for step in self.steps]
        times = [when(step.record.started).removesuffix(" UTC") for step in self.steps]
        return [
            name if name and names.count(name) == 1 else f"{name} {time}".strip()
            for name, time in zip(names, times, strict=True)
        ]

    def rows(self) -> Iterator[DataRow]:
        metrics = self.metrics
        for step in self.steps:
            record, table = step.record, step.table
            yield {
                **record.model_dump(include={"system", "label", "commit", "started", "dataset", "task", "split"}),
                "seeds": step.seeds,
                "n": table and table.n,
                "signature": table and table.signature,
                "outcome": _outcome(step),
                "failures": [f"{finding.what}: {finding.detail}" for finding in step.failures],
                **{metric.name: step.value(metric) for metric in metrics},
            }

    def table(self, view: View) -> ReportTable:
        metrics, captions = self.metrics, self._captions
        rows = [
            [
                when(step.record.started),
                _name(step),
                f"{step.table.n:,}" if step.table else NO_VALUE,
                *(NO_VALUE if (value := step.value(each)) is None else view.number(each, value) for each in metrics),
                f"FAILED: {', '.join(finding.what for finding in step.failures)}" if step.failures else _outcome(step),
            ]
            for step in self.steps
        ]
        changes = [f"{captions[place]} has other examples or labels than the run before." for place in self._breaks]
        return ReportTable(
            self.title,
            [
                *columns("text", "made", "run"),
                *columns("number", "n", *(metric.heading for metric in metrics)),
                Column("check", "wrapped"),
            ],
            [Section.of(rows)],
            legend=[f"Each run is checked against {self.against}, on the dialogues that both have."],
            notes=[
                *changes,
                *(
                    f"{caption} · {each.what}: {each.detail}"
                    for caption, step in zip(captions, self.steps, strict=True)
                    for each in step.failures[:1]
                ),
            ],
        )

    def timeline(self) -> "Timeline":
        """Of the scores, it has those that were asked for, or else the headline and any that a check failed on."""
        from ...reports.figures.timeline import Panel, Reading, Timeline

        failed = [each for each in self.metrics if any(step.fails_on(each) for step in self.steps)]
        scores = self.asked or [TASKS[self.steps[0].record.task].headline, *failed[:_MOST_FAILED_PANELS]]
        panels = [
            Panel(
                metric.heading,
                [Reading(step.value(metric), step.interval(metric), step.fails_on(metric)) for step in self.steps],
                from_zero=metric.is_cost,
            )
            for metric in self._measured([*scores, *self._costs])
        ]
        name = re.sub(r"[^\w-]+", "-", f"history {self.title}").strip("-")[:_LONGEST_FILE_NAME]
        has_failed = [bool(step.failures) for step in self.steps]
        return Timeline(name, self.title, self._captions, has_failed, self._breaks, panels)


@dataclass(frozen=True)
class History(Output):
    """What `history` returns. Printing it gives a table for each system, dataset and task.

    Attributes:
        rows: A dict for each run, with its scores, the `outcome` of its check, and the check's `failures`.
    """

    series: Sequence[_Series] = ()

    def render(self, format: str = "table") -> str:
        """Return the history as `table`, `markdown`, `latex`, `csv`, `json`, or `html` with the figures."""
        if format.lower() != "html":
            return super().render(format)
        from ...reports.figures.timeline import timeline_picture

        figures = [(timeline.title, timeline_picture(timeline, "png")) for timeline in self._timelines()]
        return render(Document(self.tables, omissions=self.omissions, figures=figures), format)

    def figures(self, folder: str | Path) -> list[Path]:
        """Write a figure of each table into `folder`, as PDF and PNG, and return the files."""
        from ...reports.figures.timeline import timeline_picture

        return [
            write(Path(folder) / f"{timeline.name}.{format}", timeline_picture(timeline, format))
            for timeline in self._timelines()
            for format in ("pdf", "png")
        ]

    def _timelines(self) -> list["Timeline"]:
        """With distinct names."""
        by_name: dict[str, Timeline] = {}
        for timeline in (series.timeline() for series in self.series):
            name = f"{timeline.name}-{len(by_name)}" if timeline.name in by_name else timeline.name
            by_name[name] = timeline._replace(name=name)
        return [timeline for timeline in by_name.values() if timeline.panels]


@takes(HistoryArguments)
def history(arguments: HistoryArguments) -> History:
    """Give a live system's scores, latency and cost over its runs, and mark the runs that `check` would fail.

    Returns:
        The history, to print, `render`, or draw with `figures`. A run that fails its check is no error.

    Raises:
        InputError: If there are no such runs, a run or the baseline is damaged, or a rule is wrong or fits nothing.
    """
    view, rules = View.of(arguments.given(Scores)), Rules.of(arguments.given(RuleOptions))
    baseline, held = None, {metric.name: metric for metric in view.metrics}
    if arguments.baseline:
        baseline = BaselineFile.read(arguments.baseline)
        rules, held = baseline.rules.merged_with(rules), held | find_metrics_of(baseline.expected, arguments.baseline)
    checker = Checker(view, rules, baseline, held | rules.metrics(held))
    against = "the baseline" if baseline else "the last one before it that has scores"
    shown, omissions = [], []
    for commands in series_of(_chosen(arguments)):
        # One more is scored, since the oldest that is shown is checked against it.
        steps = list(checker.steps(commands[-arguments.last - 1 :]))[-arguments.last :]
        shown.append(_Series(steps, view.metrics, against))
        if older := len(commands) - len(steps):
            omissions.append(f"Left out of {shown[-1].title}: {counted(older, 'older run')}. Raise --last to see more.")
    if expected := [line for series in shown for step in series.steps for line in step.expected]:
        require_use(rules, baseline.expected if baseline else expected, checker.metrics, is_baseline=bool(baseline))
    for metric in view.metrics:
        if not any(metric in series.metrics for series in shown):
            raise InputError(f"None of these runs has {metric.name}. Leave it out.")
    rows = [row for series in shown for row in series.rows()]
    blank = dict.fromkeys(name for row in rows for name in row)
    tables = [series.table(view) for series in shown]
    return History([blank | row for row in rows], tables, omissions=omissions, series=shown)


def _chosen(arguments: HistoryArguments) -> list[Run]:
    runs = ended_runs(arguments.folder)
    systems = [name.lower() for name in arguments.systems]
    if not systems:
        runs = [run for run in runs if run.record.has_history]
    for field, wanted in (("system", systems), ("dataset", arguments.datasets), ("task", arguments.tasks)):
        require_known(f"{field} among these runs", wanted, {getattr(run.record, field).lower() for run in runs})
        runs = [run for run in runs if not wanted or getattr(run.record, field).lower() in wanted]
    if not runs:
        raise InputError(
            f"There are no runs of a live system, such as http, under {arguments.folder}. Make some with `bench run`, "
            "or name another system with --systems."
        )
    return runs


def _name(step: Step) -> str:
    """The run's label or version, and its commit."""
    record = step.record
    label = record.name if record.labelled else record.settings.get("version")
    commit = record.commit or ""
    is_hash = re.fullmatch("[0-9a-f]+", commit)
    return " ".join(filter(None, [label and str(label), commit[:_SHORT_COMMIT] if is_hash else commit]))


def _outcome(step: Step) -> str:
    if step.failures:
        return "failed"
    return "passed" if step.expected else "not in the baseline"
