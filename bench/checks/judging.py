"""Holds one system's runs against its line of the baseline."""

from collections.abc import Iterator

from ...metrics.inference import ALPHA, holm, paired_t
from ...metrics.names import METRICS, gain
from ..comparing import p_text
from ..record import machine
from ..results import Entry
from ..reuse import what_was_reused
from .baseline import Expected
from .rules import DEFAULT_TOLERANCE, Rules, amount, lookup
from .verdict import Finding

_TIMED = ("latency", "p50", "p95", "p99", "throughput", "cold-start", "memory")
_ROUNDING = 1e-12


def regressions(expected: Expected, entry: Entry, rules: Rules) -> Iterator[Finding]:
    """A drop fails when it passes the tolerance and is significant, after Holm's correction across the metrics."""
    gaps = {metric: paired_t(entry.estimate(metric), old.estimate()) for metric, old in expected.scores.items()}
    for (metric, gap), p in zip(gaps.items(), holm([gap.p for gap in gaps.values()]), strict=True):
        before, tolerance = expected.scores[metric].mean, lookup(rules.tolerance, expected.names, metric)
        change = f"{before:.4f} to {entry.mean(metric):.4f}"
        if -gain(metric, gap.value) <= amount(tolerance or DEFAULT_TOLERANCE, before) + _ROUNDING:
            yield Finding(expected.title, metric, "passed", change)
            continue
        worse = f"{change}, worse by more than {tolerance or DEFAULT_TOLERANCE}"
        # With no variance, every dialogue got worse by the same amount.
        if p is None or p < ALPHA:
            yield Finding(expected.title, metric, "failed", f"{worse} ({gap.remark or f'p {p_text(p)}'})")
        else:
            yield Finding(expected.title, metric, "passed", f"{worse}, but within noise (p {p_text(p)})")


def floors(expected: Expected, entry: Entry, rules: Rules) -> Iterator[Finding]:
    for metric in filter(entry.statistics, METRICS):
        if floor := lookup(rules.floor, expected.names, metric):
            kept = gain(metric, entry.mean(metric) - float(floor)) >= -_ROUNDING
            detail = f"{entry.mean(metric):.4f}, and the floor is {floor}"
            yield Finding(expected.title, f"{metric} floor", "passed" if kept else "failed", detail)


def freshness(expected: Expected, entry: Entry, rules: Rules) -> Iterator[Finding]:
    if not rules.require_fresh:
        return
    records = [run.record for run in entry.runs]
    if reused := what_was_reused(records, lambda record: record.reused):
        yield Finding(expected.title, "fresh", "failed", f"it reused {reused}. Add --fresh to `bench run`.")
    elif any(record.reuse is None for record in records):
        yield Finding(expected.title, "fresh", "failed", "its record does not say what it reused. Run it with --fresh.")
    else:
        yield Finding(expected.title, "fresh", "passed", "nothing was reused")


def budgets(expected: Expected, entry: Entry, rules: Rules) -> Iterator[Finding]:
    """A budget that names no system covers those whose baseline has the figure."""
    for metric, before in expected.costs.items():
        if not (budget := lookup(rules.budget, expected.names, metric)):
            continue
        title, what = expected.title, f"{metric} budget"
        if not entry.values(metric):
            remedy = "" if METRICS[metric].task else " Run `bench profile` before the check."
            yield Finding(title, what, "failed", f"it was not measured.{remedy}")
            continue
        then, now = expected.hardware, entry.record.hardware
        if entry.profile and not METRICS[metric].task:
            then, now = expected.profile_hardware or {}, entry.profile.hardware
        if metric in _TIMED and then != now:
            yield Finding(title, what, "skipped", f"unlike hardware: {machine(then)} then, {machine(now)} now")
            continue
        limit = before - gain(metric, amount(budget, before)) if "%" in budget else float(budget)
        kept = gain(metric, entry.mean(metric) - limit) >= -_ROUNDING
        detail = f"{before:.4g} to {entry.mean(metric):.4g}, and the budget is {limit:.4g}"
        yield Finding(title, what, "passed" if kept else "failed", detail)
