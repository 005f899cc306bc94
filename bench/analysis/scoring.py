"""Scores a run folder's stored predictions, and caches the built-in metrics' statistics for each dialogue."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ...core.memory import uncollected
from ...core.stages import Stage, StageCache
from ...metrics import Metric
from ...metrics.base import Unscorable
from ...metrics.costs import USAGE, usage_remarks
from ...metrics.judged import judged
from ...metrics.registry import origin, running
from ...metrics.stats.statistics import Array, Statistics, numbered
from ..store.folder import Run
from ..tasks.abilities import BreakdownTask, RankingTask
from ..tasks.base import Line, Protocol, Scored, StoredRun
from ..tasks.registry import TASKS
from .missing import add_ratings, with_worst_for_unanswered
from .signatures import PROTOCOLS_VERSION, Signature

_STAGE_VERSION = 8
"""Raise it when the cached files would be different for the same predictions and metrics."""


@dataclass(frozen=True)
class Summary:
    """One run under one protocol: its statistics, or why it has none."""

    signature: Signature | None = None
    n: int = 0
    dialogues: int = 0
    metrics: dict[str, Statistics] = field(default_factory=dict)
    """By name, with a row for each dialogue."""
    blanks: dict[str, str] = field(default_factory=dict)
    """Why the run has no value for a metric, by its name."""
    shortest_list: int | None = None
    """Deeper cut-offs are scored on lists that the protocol has left shorter than that."""
    remarks: list[str] = field(default_factory=list)
    refusal: str | None = None
    label_origins: str = ""


class RunScorer:
    """Scores one finished run. Its files are read only for what is not cached."""

    def __init__(self, run: Run, cache: StageCache, *, with_paper: bool = True, drop_unknown: bool = False) -> None:
        self._folder, self._record, self._cache = run.folder, run.record, cache
        self._task = TASKS[run.record.task]
        self._protocols = [protocol for protocol in self._task.protocols if with_paper or protocol != "paper"]
        self._drop_unknown = drop_unknown
        self._scored: dict[Protocol, Scored[Any]] = {}

    @cached_property
    def stored(self) -> StoredRun:
        """With the judges' scores in its lines."""
        stored = self._folder.stored(self._record)
        add_ratings(stored, self._folder.judgements)
        return stored

    def scored(self, protocol: Protocol) -> Scored[Any]:
        """The cases of a protocol. Raises `Unscorable` if the run cannot meet it."""
        if protocol not in self._scored:
            try:
                scored = self._task.scored(self.stored, protocol)
            except Unscorable:
                raise
            except (KeyError, TypeError, ValueError) as error:
                raise self._folder.damaged(f"a line lacks a field or has a wrong one ({error})") from error
            if self._drop_unknown and isinstance(self._task, RankingTask):
                scored = self._task.without_unknown_titles(scored)
            self._scored[protocol] = scored
        return self._scored[protocol]

    def _unload(self) -> None:
        """Free the run's lines and cases, so that a report of many runs never holds them all."""
        self._scored.clear()
        vars(self).pop("stored", None)

    @uncollected()
    def summaries(self, more: Sequence[Metric] = ()) -> dict[Protocol, Summary]:
        """Under each protocol: the task's usual and judged metrics, and those of `more` that are for it.

        A plug-in's statistics are never cached, since it may read files that no fingerprint covers.
        """
        usual = [*self._task.metrics, *self._task.hidden_metrics, *USAGE]
        known = {metric.name for metric in usual}
        others = [metric for metric in more if metric.task == self._task.name and metric.name not in known]
        summaries = self._cached(usual)
        if built_in := [metric for metric in others if not origin(metric)]:
            summaries = _joined(summaries, self._cached(built_in))
        ratings = [judged(name) for name in self._folder.judgements]
        if uncached := [*filter(origin, others), *ratings, *(score.coverage for score in ratings)]:
            summaries = _joined(summaries, self._computed(uncached, self._protocols))
        self._unload()
        return summaries

    def breakdowns(self, metric: Metric) -> dict[str, dict[str, list[list[float]]]]:
        """By protocol and breakdown, for a mean: the sum and the weight of its scores in each range."""
        stage = self._stage("breakdowns", [metric], self._protocols)
        by_protocol = None if origin(metric) else self._cache.recall(stage)
        if by_protocol is None:
            by_protocol = {protocol: self._breakdowns(protocol, metric) for protocol in self._protocols}
            self._unload()
            if not origin(metric):
                with suppress(OSError):
                    self._cache.keep(stage, by_protocol)
        return dict(by_protocol)

    def _breakdowns(self, protocol: Protocol, metric: Metric) -> dict[str, list[list[float]]]:
        assert isinstance(self._task, BreakdownTask)
        by_name = {}
        try:
            for name, (cases, numbers) in self._task.numbered_cases(self.scored(protocol).cases).items():
                edges = self._task.breakdowns[name].edges
                ranges = np.searchsorted(edges, numbers, side="right") - 1
                if statistics := statistics_of(metric, replace(self.scored(protocol), cases=cases)):
                    sums = [np.bincount(ranges, column, len(edges)) for column in statistics.rows.T]
                    by_name[name] = np.stack(sums, axis=1).tolist()
        except Unscorable:
            return {}
        return by_name

    def _computed(self, metrics: Sequence[Metric], protocols: Sequence[Protocol]) -> dict[Protocol, Summary]:
        return {protocol: self._summary(protocol, metrics) for protocol in protocols}

    def _summary(self, protocol: Protocol, metrics: Sequence[Metric]) -> Summary:
        try:
            scored = self.scored(protocol)
        except Unscorable as reason:
            return Summary(refusal=str(reason))
        return self.summary_of(protocol, scored, metrics)

    def summary_of(
        self,
        protocol: Protocol,
        scored: Scored[Any],
        metrics: Sequence[Metric],
        places: Mapping[str, int] | None = None,
    ) -> Summary:
        """Of any of the run's cases. `places` gives each dialogue its row, where some have no case."""
        names = (case.dialogue for case in scored.cases)
        dialogues = np.array([places[name] for name in names]) if places else numbered(names)
        size = len(places) if places else int(dialogues.max()) + 1
        summary = Summary(
            Signature.of(self._record, protocol, scored),
            scored.n,
            size,
            shortest_list=scored.shortest_list,
            remarks=[*self._usage_remarks, *scored.remarks],
            label_origins=scored.label_origins,
        )
        for metric in metrics:
            if metric in USAGE and not self._usages:
                continue
            try:
                if statistics := statistics_of(metric, scored):
                    summary.metrics[metric.name] = statistics.by(dialogues, size)
            except Unscorable as reason:
                summary.blanks[metric.name] = str(reason)
        return summary

    def _cached(self, metrics: Sequence[Metric]) -> dict[Protocol, Summary]:
        """`paper` is cached apart from the other protocols, since not every command needs it."""
        summaries: dict[Protocol, Summary] = {}
        for _, group in groupby(self._protocols, lambda protocol: protocol == "paper"):
            summaries |= self._cached_together(metrics, list(group))
        return summaries

    def _cached_together(self, metrics: Sequence[Metric], protocols: Sequence[Protocol]) -> dict[Protocol, Summary]:
        stage = self._stage("scores", metrics, protocols)
        try:
            return _read(self._cache.get(stage, lambda to: _write(self._computed(metrics, protocols), to)))
        except OSError:  # scoring needs no cache that can be written to
            return self._computed(metrics, protocols)

    def _stage(self, name: str, metrics: Sequence[Metric], protocols: Sequence[Protocol]) -> Stage:
        fields = {
            "task",
            "dataset",
            "split",
            "limit",
            "examples",
            "items",
            "paper_speakers",
            "recommender_only",
            "depth",
            "setup_signature",
        }
        inputs = {
            "contents": self._contents,
            "run": self._record.model_dump(include=fields),
            "protocols": protocols,
            "drop_unknown": self._drop_unknown,
            "scorer": [PROTOCOLS_VERSION, *_libraries()],
            "metrics": [[metric.name, metric.version] for metric in metrics],
        }
        return Stage(name, _STAGE_VERSION, inputs)

    @cached_property
    def _usages(self) -> list[Line]:
        return [line["usage"] for line in self.stored.lines if "usage" in line]

    @cached_property
    def _usage_remarks(self) -> list[str]:
        return usage_remarks(self._usages)

    @cached_property
    def _contents(self) -> str:
        return self._folder.contents()


@dataclass(frozen=True)
class RunScores:
    """One run under one protocol: its statistics, and the cases behind them, which are read on first use."""

    run: Run
    protocol: Protocol
    summary: Summary
    scorer: RunScorer

    @property
    def stored(self) -> StoredRun:
        return self.scorer.stored

    @property
    def scored(self) -> Scored[Any]:
        return self.scorer.scored(self.protocol)

    def examples(self) -> list[tuple[Any, Line]]:
        """Each case, with its stored prediction."""
        lines = {line["id"]: line for line in self.stored.lines}
        return [(case, lines[case.id]) for case in self.scored.cases]

    def of_part(
        self, part: Scored[Any], metrics: Sequence[Metric], places: Mapping[str, int] | None = None
    ) -> "RunScores":
        """With the statistics of these cases alone. `places` gives each dialogue its row, where some have no case."""
        return replace(self, summary=self.scorer.summary_of(self.protocol, part, metrics, places))


def statistics_of(metric: Metric, scored: Scored[Any]) -> Statistics | None:
    """A row for each case. Raises `Unscorable` where the metric must be left blank."""
    if scored.depth is not None and metric.cutoff > scored.depth:
        raise Unscorable(f"the rankings have a depth of {scored.depth}")
    cases = [_frozen(case) for case in scored.cases] if origin(metric) else scored.cases
    with running(metric):
        statistics = metric.statistics(cases)
    return statistics and with_worst_for_unanswered(statistics, metric, scored.cases)


def _frozen(case: Any) -> Any:
    """With tuples for its lists, so that a plug-in cannot change what other metrics and runs read."""
    return case._make(tuple(field) if isinstance(field, list) else field for field in case)


@cache
def _libraries() -> list[str]:
    return [version(name) for name in ("sacrebleu", "rouge-score", "thefuzz")]


def _joined(first: dict[Protocol, Summary], second: dict[Protocol, Summary]) -> dict[Protocol, Summary]:
    return {
        protocol: replace(
            summary, metrics=summary.metrics | second[protocol].metrics, blanks=summary.blanks | second[protocol].blanks
        )
        for protocol, summary in first.items()
    }


def _write(summaries: dict[Protocol, Summary], folder: Path) -> None:
    fields = {}
    arrays: dict[str, Array] = {}
    for protocol, summary in summaries.items():
        values = {name: [statistics.formula, statistics.value] for name, statistics in summary.metrics.items()}
        fields[protocol] = vars(summary) | {"metrics": values}
        for name, statistics in summary.metrics.items():
            arrays[f"{protocol}/{name}/rows"] = np.ascontiguousarray(statistics.rows)
            arrays[f"{protocol}/{name}/types"] = np.ascontiguousarray(statistics.types)
    (folder / "rows.safetensors").write_bytes(save(arrays))
    (folder / "scores.json").write_text(json.dumps(fields, default=vars), encoding="utf-8")


def _read(folder: Path) -> dict[Protocol, Summary]:
    arrays = load((folder / "rows.safetensors").read_bytes())
    summaries = {}
    for protocol, fields in json.loads((folder / "scores.json").read_bytes()).items():
        metrics = {
            name: Statistics(formula, arrays[f"{protocol}/{name}/rows"], value, arrays[f"{protocol}/{name}/types"])
            for name, (formula, value) in fields["metrics"].items()
        }
        signature = fields["signature"] and Signature(**fields["signature"])
        summaries[protocol] = Summary(**fields | {"metrics": metrics, "signature": signature})
    return summaries
