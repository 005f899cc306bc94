"""Holds one system's runs against the floors, the budgets and the baseline's error rate."""

from collections.abc import Iterator, Mapping

from scipy.special import bdtrc

from ...core.errors import unknown
from ...datasets import InputError
from ...metrics import Metric
from ...metrics.costs import ERROR_RATE, LATENCY, PROFILE
from ...metrics.judged import Judged
from ..analysis.results import SystemScores, Table
from ..analysis.slices import Slicer
from ..store.record import SERVICE, machine
from ..store.reuse import what_was_reused
from .baseline import Expected
from .rules import Rules, amount, lookup
from .verdict import Finding

_OF_THIS_PROCESS = ("cold-start", "memory")
_TIMED = (LATENCY.name, "p50", "p95", "p99", "throughput", *_OF_THIS_PROCESS)
ROUNDING = 1e-12
_ERRORS_FACTOR, _ERRORS_MARGIN = 2, 0.02
"""An error rate is far above the baseline's when it passes twice that, and 2% of the calls besides."""
_ERRORS_LEVEL = 0.02
"""How often a service with that rate may fail the check by chance."""

Metrics = Mapping[str, Metric]
"""By the names that the baseline and the rules have for them."""


def floors(expected: Expected, entry: SystemScores, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """A floor on a metric that the run leaves blank fails."""
    for name, floor in _floors_for(expected, rules.floor, metrics).items():
        yield _floor(expected, f"{name} floor", entry, metrics[name], floor)


def slice_floors(expected: Expected, table: Table, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """Of a table with one row. A floor on a slice that the run lacks fails."""
    if not rules.slice_floor:
        return
    slicer = Slicer(table)
    for where, floor_rules in rules.slice_floor.items():
        if not (wanted := _floors_for(expected, floor_rules, metrics)):
            continue
        by, _, value = where.partition("=")
        try:
            field = slicer.find(by, value)
        except InputError as unreadable:
            yield from (Finding(expected.title, f"{name}[{where}] floor", "failed", str(unreadable)) for name in wanted)
            continue
        slices = slicer.slices(field, [metrics[name] for name in wanted]) if field else []
        sliced = next((part.table for part in slices if part.value.casefold() == value.casefold()), None)
        for name, floor in wanted.items():
            what = f"{name}[{where}] floor"
            if sliced:
                finding = _floor(expected, what, sliced.entries[0], metrics[name], floor)
                yield finding._replace(detail=f"{finding.detail} (n = {sliced.n:,})")
                continue
            error = (
                unknown(f"value of {field}", value, [part.value for part in slices])
                if field
                else unknown("field", by, slicer.all_choices)
            )
            yield Finding(expected.title, what, "failed", str(error))


def _floors_for(expected: Expected, floors: Mapping[str, str], metrics: Metrics) -> dict[str, str]:
    """Those that apply to the line, by metric."""
    names = (name for name, metric in metrics.items() if metric.applies_to(expected.task))
    return {name: floor for name in names if (floor := lookup(floors, expected.names, name))}


def _floor(expected: Expected, what: str, entry: SystemScores, metric: Metric, floor: str) -> Finding:
    if not entry.values(metric):
        return Finding(expected.title, what, "failed", _not_measured(entry, metric))
    kept = metric.gain(entry.mean(metric) - float(floor)) >= -ROUNDING
    detail = f"{entry.mean(metric):.4f}, and the floor is {floor}"
    return Finding(expected.title, what, "passed" if kept else "failed", detail)


def freshness(expected: Expected, entry: SystemScores, rules: Rules) -> Iterator[Finding]:
    """With `require_fresh`, a run that reused anything fails."""
    if not rules.require_fresh:
        return
    records = [run.record for run in entry.runs]
    if reused := what_was_reused(records, lambda record: record.reused):
        yield Finding(expected.title, "fresh", "failed", f"it reused {reused}. Add --fresh to `bench run`.")
    elif any(record.reuse is None for record in records):
        yield Finding(expected.title, "fresh", "failed", "its record does not say what it reused. Run it with --fresh.")
    else:
        is_named = any(record.command for record in records)
        detail = "nothing was reused" if is_named else "a trivial baseline that only ran beside others may be reused"
        yield Finding(expected.title, "fresh", "passed", detail)


def error_rate(expected: Expected, entry: SystemScores, rules: Rules) -> Iterator[Finding]:
    """Calls that fail count although a retry answered them. A budget for `error-rate` takes this rule's place."""
    if not any(entry.values(ERROR_RATE)) or lookup(rules.budget, expected.names, ERROR_RATE.name):
        return
    usages = [line["usage"] for scores in entry.by_seed for line in scores.stored.lines if "usage" in line]
    errors, calls = (sum(usage[name] for usage in usages) for name in ("errors", "calls"))
    before = expected.costs.get(ERROR_RATE.name, 0.0)
    highest = min(_ERRORS_FACTOR * before + _ERRORS_MARGIN, (1 + before) / 2)
    detail = f"{before:.4f} to {errors / calls:.4f} ({errors:,} of {calls:,} calls failed)"
    if bdtrc(errors - 1, calls, highest) < _ERRORS_LEVEL:
        yield Finding(expected.title, ERROR_RATE.name, "failed", f"{detail}, far above the baseline's")
    else:
        yield Finding(expected.title, ERROR_RATE.name, "passed", detail, fell=errors / calls > before)


def budgets(expected: Expected, entry: SystemScores, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """A budget that names no system covers those whose baseline has the figure."""
    for name, before in expected.costs.items():
        budget, metric = lookup(rules.budget, expected.names, name), metrics[name]
        if not budget:
            continue
        title, what = expected.title, f"{name} budget"
        if trouble := incomparable(name, expected, entry, metric):
            yield Finding(title, what, "failed", trouble)
            continue
        then, now = expected.hardware, entry.record.hardware
        if entry.profile and metric in PROFILE:
            then, now = expected.profile_hardware or {}, entry.profile.hardware
        if "%" in budget and name in _TIMED and then != now and not _is_timed_elsewhere(name, entry):
            hardware = f"the baseline was timed on other hardware ({machine(then)} then, {machine(now)} now)"
            remedy = f"Give the budget as a figure, as in {name}={before:.3g}, or use --update on this hardware."
            yield Finding(title, what, "failed", f"{hardware}. {remedy}")
            continue
        limit = before - metric.gain(amount(budget, before)) if "%" in budget else float(budget)
        kept = metric.gain(entry.mean(metric) - limit) >= -ROUNDING
        detail = f"{before:.4g} to {entry.mean(metric):.4g}, and the budget is {limit:.4g}"
        yield Finding(title, what, "passed" if kept else "failed", detail)


def _is_timed_elsewhere(name: str, entry: SystemScores) -> bool:
    """Whether the figure is a service's time to answer, which this machine's hardware does not decide."""
    return SERVICE in entry.record.backbones and name not in _OF_THIS_PROCESS


def incomparable(name: str, expected: Expected, entry: SystemScores, metric: Metric) -> str | None:
    """Why the run's value cannot be held against the baseline's, or None if it can."""
    then = expected.record_of(name).version
    if then != metric.version:
        return f"the baseline has version {then} of this metric, and it is now version {metric.version}. Use --update."
    if not entry.values(metric):
        return _not_measured(entry, metric)
    before, now = expected.record_of(name).judge, entry.judge_signature(metric)
    if before == now:
        return None
    causes = "The judge's model, its version on the server, the rubric, the prompts or the sample has changed."
    return f"the baseline has {before}, and the run has {now}. {causes} Judge alike, or use --update."


def _not_measured(entry: SystemScores, metric: Metric) -> str:
    if reason := entry.why_blank(metric):
        return f"it is blank, since {reason}."
    if isinstance(metric, Judged):
        return "it was not judged. Run `bench judge` before the check."
    return "it was not measured. Run `bench profile` before the check." if metric in PROFILE else "it was not measured."
