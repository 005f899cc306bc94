"""Stored runs gathered into tables: one for each signature, with a line for each system over its seeds."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from ...core.plurals import counted
from ...core.stages import StageCache
from ...datasets import InputError
from ...metrics import Metric
from ...metrics.costs import COST, ERROR_RATE, TOKENS
from ...metrics.judged import Judged, judged
from ...metrics.stats import inference
from ...metrics.stats.statistics import Statistics
from ...systems.llm.backends.address import without_address
from ..config.labels import without_addresses
from ..store.folder import Run, RunFolder
from ..store.judgements import Judgement
from ..store.record import SERVICE, Profile, Record
from ..store.reuse import when
from ..tasks.abilities import PartedTask, Parts
from ..tasks.base import Protocol, Task
from ..tasks.registry import TASKS
from .rivals import has_changed, possible_rivals
from .scoring import RunScorer, RunScores, Summary
from .signatures import Signature
from .versions import current_runs, without_stale_seeds


@dataclass(eq=False)
class SystemScores:
    """One row of a table: the scores of runs that differ in nothing but the seed."""

    label: str
    seeds: dict[int, RunScores] = field(default_factory=dict)
    is_part: bool = False
    """Whether they are the scores of only some of the runs' examples, which no figure of a whole run belongs to."""

    @property
    def by_seed(self) -> list[RunScores]:
        return [self.seeds[seed] for seed in sorted(self.seeds)]

    @property
    def first(self) -> RunScores:
        """That of the lowest seed."""
        return self.seeds[min(self.seeds)]

    @property
    def runs(self) -> list[Run]:
        return [scores.run for scores in self.by_seed]

    @property
    def summaries(self) -> list[Summary]:
        return [scores.summary for scores in self.by_seed]

    @property
    def record(self) -> Record:
        return self.first.run.record

    @property
    def trivial(self) -> bool:
        return self.record.system in TASKS[self.record.task].baselines

    @property
    def is_untrained(self) -> bool:
        """Whether it is a trivial baseline that had nothing to learn from. To beat one shows nothing."""
        return self.trivial and self.record.is_untrained

    @cached_property
    def profile(self) -> Profile | None:
        if self.is_part:
            return None
        return next(filter(None, (run.folder.profile() for run in self.runs)), None)

    def statistics(self, metric: Metric) -> list[Statistics]:
        """One for each seed, or none if any seed lacks the metric."""
        summaries = self.summaries
        if not all(metric.name in summary.metrics for summary in summaries):
            return []
        return [summary.metrics[metric.name] for summary in summaries]

    def values(self, metric: Metric) -> list[float]:
        """One for each seed, or the profile's. There is none for a metric that the runs lack."""
        if self.profile and metric.name in self.profile.metrics:
            return [self.profile.metrics[metric.name]]
        if metric is ERROR_RATE and not self.is_part:
            return [run.record.error_rate for run in self.runs if run.record.error_rate is not None]
        if metric is COST:
            return self._costs()
        return [statistics.value for statistics in self.statistics(metric)]

    def _costs(self) -> list[float]:
        """For each seed, the price of 1,000 examples' tokens."""
        prices = self.record.prices
        if not prices:
            return []
        seeds = zip(*map(self.values, TOKENS), strict=True)
        return [(read * prices[0] + written * prices[1]) / 1000 for read, written in seeds]

    def why_blank(self, metric: Metric) -> str | None:
        """Why the metric has no value, if it is one that such runs can have."""
        return next((summary.blanks[metric.name] for summary in self.summaries if metric.name in summary.blanks), None)

    def judgement(self, metric: Metric) -> Judgement | None:
        """The first seed's, if the metric is a judged one that the row has."""
        return self.runs[0].folder.judgements.get(metric.name) if self.statistics(metric) else None

    def judge_signature(self, metric: Metric) -> str | None:
        judgement = self.judgement(metric)
        return judgement.signature if judgement else None

    def comparable(self, metrics: Sequence[Metric]) -> list[Metric]:
        """Without those for which the row has another judge than its table."""
        return [metric for metric in metrics if not isinstance(metric, Judged) or self.statistics(metric)]

    def mean(self, metric: Metric) -> float:
        """Over the seeds."""
        return fmean(self.values(metric))

    def estimate(self, metric: Metric) -> inference.Estimate:
        return inference.estimate(self.statistics(metric))

    def interval(self, metric: Metric) -> tuple[float, float] | None:
        """95%, over test dialogues, and within the metric's range."""
        bounds = self.estimate(metric).interval() if self.statistics(metric) else None
        if bounds is None:
            return None
        lowest, highest = metric.bounds
        return max(bounds[0], float(lowest)), min(bounds[1], float(highest))


@dataclass(eq=False)
class Table:
    """Scores with one signature, which can therefore be compared."""

    conditions: Signature
    protocol: Protocol
    n: int
    entries: list[SystemScores]
    slice: str | None = None
    """As `FIELD:VALUE`, for a table of only some of the examples."""

    @property
    def signature(self) -> str:
        """As it is shown."""
        return f"{self.conditions}|{self.slice}" if self.slice else str(self.conditions)

    @property
    def record(self) -> Record:
        """The first entry's, for what all share: dataset, split, limit and task."""
        return self.entries[0].record

    @property
    def dialogues(self) -> int:
        return self.entries[0].summaries[0].dialogues

    @property
    def task(self) -> Task[Any]:
        return TASKS[self.record.task]

    @property
    def per_turn(self) -> bool:
        """Whether its examples are turns, and not dialogues."""
        return self.task.per_turn or self.record.every_turn

    def having(self, metric: Metric) -> list[SystemScores]:
        """The entries that have a value for the metric."""
        return [entry for entry in self.entries if entry.values(metric)]

    @property
    def parts(self) -> Parts[Any] | None:
        """What its examples can be cut into, if its task has parts."""
        return self.task.parts if isinstance(self.task, PartedTask) else None

    @property
    def judged_scores(self) -> list[Judged]:
        """The scores of `bench judge` that some run has."""
        names = (name for entry in self.entries for run in entry.runs for name in run.folder.judgements)
        return [judged(name) for name in dict.fromkeys(names)]

    @property
    def judged(self) -> list[Metric]:
        """Those scores, each with its coverage if an answer of the judge could not be read."""
        metrics: list[Metric] = []
        for score in self.judged_scores:
            is_whole = all(value == 1 for entry in self.entries for value in entry.values(score.coverage))
            metrics += [score] if is_whole else [score, score.coverage]
        return metrics

    @property
    def data(self) -> str:
        record = self.record
        sample = record.limit and counted(record.limit, "dialogue")
        details = [record.split, sample or "", record.setup or "", "every turn" if record.every_turn else ""]
        return f"{record.dataset} ({', '.join(filter(None, details))})"

    @property
    def title(self) -> str:
        meaning = self.task.protocols[self.protocol]
        return f"{self.data} · {self.task.name} · {self.protocol}: {meaning} · n = {self.n:,}"


class Results(NamedTuple):
    tables: list[Table]
    failures: list[str]
    """A sentence for each run that failed or is unfinished."""
    refusals: list[tuple[Protocol | None, str]]
    """A sentence for each protocol that a run cannot meet, and for runs that newer ones replace."""
    reused: Sequence[str] = ()
    """What the command that made these results took from earlier ones."""


def stored_runs(folder: str | Path) -> list[Run]:
    """Oldest first."""
    runs = [Run(run_folder, run_folder.record()) for run_folder in RunFolder.under(Path(folder))]
    if not runs:
        raise InputError(f"There are no runs under {folder}. Make some with `bench run`, or name another folder.")
    return sorted(runs, key=lambda run: run.record.started)


def gather(
    runs: Iterable[Run],
    metrics: Sequence[Metric] = (),
    *,
    cache: StageCache | None = None,
    all_versions: bool = False,
    with_paper: bool = True,
    drop_unknown: bool = False,
) -> Results:
    """Score the runs on their tasks' usual metrics and on `metrics`, and put them in tables.

    A later run with the same settings and seed replaces an earlier one. Of the versions of one row, only the one
    that was last asked for is kept, unless `all_versions` is set. Without `with_paper`, that protocol is not scored.
    With `drop_unknown`, rankings lose the titles that the catalogue lacks.
    """
    runs = list(runs)
    current = {run.folder.path for run in current_runs(runs)}
    fresh_seeds = {run.folder.path for run in without_stale_seeds(runs)}
    cache, results = cache or StageCache(), Results([], [], [])
    tables: dict[Signature, Table] = {}
    entries: dict[tuple[Signature, str], SystemScores] = {}
    for run in runs:
        record = run.record
        if run.folder.path not in fresh_seeds:
            results.refusals.append((None, f"{record.title} is left out, since a later command ran fewer seeds anew."))
            continue
        if run.folder.path not in current:
            results.refusals.append((None, _replaced(record, shown=all_versions)))
            if not all_versions:
                continue
        if record.status != "complete":
            results.failures.append(record.trouble)
            continue
        scorer = RunScorer(run, cache, with_paper=with_paper, drop_unknown=drop_unknown)
        for protocol, summary in scorer.summaries(metrics).items():
            if summary.signature is None:
                results.refusals.append((protocol, f"{record.title} has no {protocol} scores: {summary.refusal}."))
                continue
            table = tables.setdefault(summary.signature, Table(summary.signature, protocol, summary.n, []))
            key = (summary.signature, record.experiment)
            if key not in entries:
                entries[key] = SystemScores(record.label)
                table.entries.append(entries[key])
            entries[key].seeds[record.seed] = RunScores(run, protocol, summary, scorer)
    for table in tables.values():
        _put_in_order(table.entries)
        _tell_apart(table.entries)
        _keep_one_judge(table)
        _drop_stale_comparisons(table, runs)
    order = [*TASKS]
    results.tables.extend(sorted(tables.values(), key=lambda t: (t.record.dataset, order.index(t.task.name), t.data)))
    return results


def _put_in_order(entries: list[SystemScores]) -> None:
    """As they were first run, but with a system's variants after it, and the trivial baselines last."""
    systems = list(dict.fromkeys(entry.record.system for entry in entries))

    def place(entry: SystemScores) -> tuple[bool, int, bool]:
        name = entry.record.system
        base = min((system for system in systems if f"{name}-".startswith(f"{system}-")), key=len)
        return entry.trivial, systems.index(base), name != base

    entries.sort(key=place)


def _keep_one_judge(table: Table) -> None:
    """A column has the judge that was used last. Runs that it did not judge are left blank."""
    seeds = [scores for entry in table.entries for scores in entry.by_seed]
    for metric in table.judged_scores:
        judgements = [scores.run.folder.judgements.get(metric.name) for scores in seeds]
        latest = max(filter(None, judgements), key=lambda judgement: judgement.made)
        for judgement, scores in zip(judgements, seeds, strict=True):
            if judgement is None:
                _leave_blank(scores.summary, metric, "`bench judge` has not judged all its runs")
            elif judgement.signature != latest.signature:
                _leave_blank(scores.summary, metric, f"it was judged in another way ({judgement.signature})")


def _leave_blank(summary: Summary, score: Judged, reason: str) -> None:
    for name in (score.name, score.coverage.name):
        summary.metrics.pop(name, None)
        summary.blanks[name] = reason


def _drop_stale_comparisons(table: Table, runs: Sequence[Run]) -> None:
    """A share of wins is left blank once the rival has other responses."""
    has_changed_since: dict[tuple[Path, str | None], bool] = {}
    for run, summary in (pair for entry in table.entries for pair in zip(entry.runs, entry.summaries, strict=True)):
        for name, judgement in run.folder.judgements.items():
            if not judgement.versus:
                continue
            rival = run.folder.path.parent, judgement.versus_fingerprint
            if rival not in has_changed_since:
                has_changed_since[rival] = has_changed(judgement, possible_rivals(run, runs))
            if has_changed_since[rival]:
                reason = f"{judgement.versus} has other responses now, so `bench judge` must compare again"
                _leave_blank(summary, judged(name), reason)


def _replaced(record: Record, *, shown: bool) -> str:
    if shown:
        version = record.experiment[:8]
        return f"{record.title}, version {version}, was made on {when(record.started)} and has been replaced."
    return (
        f"Runs of {record.label} on {record.dataset} with other settings, or other versions of its code, prompts, "
        "models or data, are left out. --all-versions shows them."
    )


_DIFFERENCES: tuple[Callable[[Record], str | None], ...] = (
    lambda record: record.preset,
    lambda record: without_address(record.backbones["llm"]) if "llm" in record.backbones else None,
    lambda record: record.backbones.get("llm", "").partition("@")[2] or None,
    lambda record: record.backbones.get(SERVICE),
    lambda record: record.precision,
    lambda record: record.experiment[:8],
)


def _tell_apart(entries: Sequence[SystemScores]) -> None:
    """Add to labels that occur twice the first things in which their runs differ."""
    for aspect in _DIFFERENCES:
        for label in Counter(entry.label for entry in entries):
            alike = [entry for entry in entries if entry.label == label]
            if len({aspect(entry.record) for entry in alike}) > 1:
                for entry in alike:
                    entry.label += without_addresses(f" ({aspect(entry.record) or 'default'})")
