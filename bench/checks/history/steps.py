"""Scores each command of a series, and checks it against the one before it, or against a baseline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....metrics import Metric
from ....metrics.registry import find_metric
from ...analysis.results import Table, gather
from ...analysis.view import View
from ...store.record import Record
from ..baseline import FORMAT_VERSION, BaselineFile, Expected, Roster
from ..findings import Metrics
from ..line import check_line
from ..matching import Key
from ..overlap import roster
from ..rules import Rules
from ..update import with_coverage
from ..verdict import Finding
from .series import Seeds


class Step(NamedTuple):
    record: Record
    """That of its first seed."""
    seeds: int
    table: Table | None
    """With the system's row alone. None if the run has no scores."""
    expected: Sequence[Expected]
    """What it was held against."""
    failures: Sequence[Finding]

    def value(self, metric: Metric) -> float | None:
        entry = self.table.entries[0] if self.table else None
        return entry.mean(metric) if entry and entry.values(metric) else None

    def interval(self, metric: Metric) -> tuple[float, float] | None:
        return self.table.entries[0].interval(metric) if self.table and metric.is_score else None

    def fails_on(self, metric: Metric) -> bool:
        """Whether the metric's drop, floor or budget is among its failures."""
        return any(finding.what.replace("[", " ").split()[0] == metric.name for finding in self.failures)


class Checker:
    def __init__(self, view: View, rules: Rules, baseline: BaselineFile | None, metrics: Metrics) -> None:
        """`metrics` are those that the baseline holds or the rules name."""
        self._view, self._rules, self._baseline = view, rules, baseline
        self.metrics = dict(metrics)
        """It gains the metrics of each run that others are held against."""

    def steps(self, series: Sequence[Seeds]) -> Iterator[Step]:
        """Without a baseline, the first run is held against itself, and so only to the floors and budgets."""
        before: Table | None = None
        for runs in series:
            record = runs[0].record
            results = gather(runs, self._view.metrics)
            protocol = self._view.protocol or "standard"
            table = next((table for table in results.tables if table.protocol == protocol), None)
            if results.failures or not table:
                reasons = results.failures or [why for _, why in results.refusals] or [f"It has no {protocol} scores."]
                yield Step(record, len(runs), None, (), [Finding(record.title, "run", "failed", reasons[0])])
                continue
            lines = self._lines_of_baseline(record) if self._baseline else [self._line_of(before or table)]
            failures = [
                finding
                for place, (expected, dialogues) in enumerate(lines)
                for finding in self._findings(expected, dialogues, runs, is_first=not place)
                if finding.outcome == "failed"
            ]
            yield Step(record, len(runs), table, [expected for expected, _ in lines], failures)
            before = table

    def _line_of(self, table: Table) -> tuple[Expected, Roster | None]:
        """What `check --update` would write for a table with one row."""
        expected = Expected.of(table, table.entries[0], with_coverage(self._view.columns(table)))
        self.metrics |= {metric.name: metric for metric in self._view.columns(table)}
        self.metrics |= {
            name: find_metric(name) for name in (*expected.scores, *expected.costs) if name not in self.metrics
        }
        return expected, roster(table)

    def _lines_of_baseline(self, record: Record) -> list[tuple[Expected, Roster | None]]:
        """Those of the run's own row or, if it has none, of its system."""
        assert self._baseline
        key = Key.of(record)
        lines = [line for line in self._baseline.expected if Key.of(line).subject == key.subject]
        lines = [line for line in lines if Key.of(line) == key] or lines
        return [(line, self._baseline.rosters.get(str(line.signature))) for line in lines]

    def _findings(self, expected: Expected, dialogues: Roster | None, runs: Seeds, *, is_first: bool) -> list[Finding]:
        version = self._baseline.format_version if self._baseline else FORMAT_VERSION
        findings, _ = check_line(
            expected,
            dialogues,
            runs,
            self._rules,
            self.metrics,
            baseline_format=version,
            is_first=is_first,
            is_bystander=False,
        )
        return findings
