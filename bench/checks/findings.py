"""Holds one system's runs against its line of the baseline."""

from collections.abc import Iterator, Mapping

from ...datasets.common.errors import unknown
from ...metrics import Metric
from ...metrics.costs import LATENCY, PROFILE
from ...metrics.judged import Judged
from ...metrics.stats.inference import ALPHA, holm, paired_t
from ..analysis.contrasts import p_text
from ..analysis.results import SystemScores, Table
from ..analysis.slices import Slicer
from ..store.record import machine
from ..store.reuse import what_was_reused
from .baseline import Expected
from .overlap import Overlap
from .rules import DEFAULT_TOLERANCE, Rules, amount, lookup
from .verdict import Finding

_TIMED = (LATENCY.name, "p50", "p95", "p99", "throughput", "cold-start", "memory")
_ROUNDING = 1e-12

Metrics = Mapping[str, Metric]
"""By the names that the baseline and the rules have for them."""


def regressions(expected: Expected, common: Overlap, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """A drop fails when it passes the tolerance and is significant, after Holm's correction across the metrics."""
    sides = {}
    for name in expected.scores:
        if trouble := _incomparable(name, expected, common.entry, metrics[name]):
            yield Finding(expected.title, name, "failed", trouble)
        elif found := common.estimates(expected, name, metrics[name]):
            sides[name] = found
        else:
            yield Finding(expected.title, name, "skipped", "it needs all of the baseline's dialogues. Use --update.")
    gaps = {name: paired_t(now, then) for name, (then, now) in sides.items()}
    for (name, gap), p in zip(gaps.items(), holm([gap.p for gap in gaps.values()]), strict=True):
        metric, (before, after) = metrics[name], (side.value for side in sides[name])
        tolerance = lookup(rules.tolerance, expected.names, name) or DEFAULT_TOLERANCE
        change = f"{before:.4f} to {after:.4f}"
        if -metric.gain(gap.value) <= amount(tolerance, before) + _ROUNDING:
            yield Finding(expected.title, name, "passed", change)
            continue
        worse = f"{change}, worse by more than {tolerance}"
        # With no variance, every dialogue got worse by the same amount.
        if p is None or p < ALPHA:
            yield Finding(expected.title, name, "failed", f"{worse} ({gap.remark or f'p {p_text(p)}'})")
        else:
            yield Finding(expected.title, name, "passed", f"{worse}, but within noise (p {p_text(p)})")


def floors(expected: Expected, entry: SystemScores, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """A floor on a metric that the run leaves blank fails."""
    for name, metric in metrics.items():
        floor = lookup(rules.floor, expected.names, name)
        if floor and metric.applies_to(expected.task):
            yield _floor(expected, f"{name} floor", entry, metric, floor)


def slice_floors(expected: Expected, table: Table, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """Of a table with one row. A floor on a slice that the run lacks fails."""
    slicer = Slicer(table) if rules.slice_floor else None
    for where, own_rules in rules.slice_floor.items():
        assert slicer
        by, _, value = where.partition("=")
        own = {
            name: lookup(own_rules, expected.names, name)
            for name, it in metrics.items()
            if it.applies_to(expected.task)
        }
        wanted = {name: floor for name, floor in own.items() if floor}
        field = slicer.find(by)
        slices = slicer.slices(field, [metrics[name] for name in wanted]) if field and wanted else []
        found = next((each.table for each in slices if each.value.casefold() == value.casefold()), None)
        for name, floor in wanted.items():
            what = f"{name}[{where}] floor"
            if found:
                finding = _floor(expected, what, found.entries[0], metrics[name], floor)
                yield finding._replace(detail=f"{finding.detail} (n = {found.n:,})")
                continue
            error = (
                unknown(f"value of {field}", value, [each.value for each in slices])
                if field
                else unknown("field", by, slicer.choices)
            )
            yield Finding(expected.title, what, "failed", str(error))


def _floor(expected: Expected, what: str, entry: SystemScores, metric: Metric, floor: str) -> Finding:
    if not entry.values(metric):
        return Finding(expected.title, what, "failed", _not_measured(entry, metric))
    kept = metric.gain(entry.mean(metric) - float(floor)) >= -_ROUNDING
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
        yield Finding(expected.title, "fresh", "passed", "nothing was reused")


def budgets(expected: Expected, entry: SystemScores, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """A budget that names no system covers those whose baseline has the figure."""
    for name, before in expected.costs.items():
        budget, metric = lookup(rules.budget, expected.names, name), metrics[name]
        if not budget:
            continue
        title, what = expected.title, f"{name} budget"
        if trouble := _incomparable(name, expected, entry, metric):
            yield Finding(title, what, "failed", trouble)
            continue
        then, now = expected.hardware, entry.record.hardware
        if entry.profile and metric in PROFILE:
            then, now = expected.profile_hardware or {}, entry.profile.hardware
        if name in _TIMED and then != now:
            yield Finding(title, what, "skipped", f"unlike hardware: {machine(then)} then, {machine(now)} now")
            continue
        limit = before - metric.gain(amount(budget, before)) if "%" in budget else float(budget)
        kept = metric.gain(entry.mean(metric) - limit) >= -_ROUNDING
        detail = f"{before:.4g} to {entry.mean(metric):.4g}, and the budget is {limit:.4g}"
        yield Finding(title, what, "passed" if kept else "failed", detail)


def _incomparable(name: str, expected: Expected, entry: SystemScores, metric: Metric) -> str | None:
    """Why the run's value cannot be held against the baseline's, or None if it can."""
    then = expected.record_of(name).version
    if then != metric.version:
        return f"the baseline has version {then} of this metric, and it is now version {metric.version}. Use --update."
    if not entry.values(metric):
        return _not_measured(entry, metric)
    before, now = expected.record_of(name).judge, entry.judge_signature(metric)
    return None if before == now else f"the baseline has {before}, and the run has {now}. Judge alike, or use --update."


def _not_measured(entry: SystemScores, metric: Metric) -> str:
    if reason := entry.why_blank(metric):
        return f"it is blank, since {reason}."
    if isinstance(metric, Judged):
        return "it was not judged. Run `bench judge` before the check."
    return "it was not measured. Run `bench profile` before the check." if metric in PROFILE else "it was not measured."
