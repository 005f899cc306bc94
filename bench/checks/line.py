"""All that a check finds for one line of a baseline."""

from collections.abc import Sequence

from ..analysis.results import gather
from ..store.folder import Run
from .baseline import Expected, Roster
from .corrections import corrected, with_todays_options
from .drops import drops
from .findings import Metrics, budgets, error_rate, floors, freshness, slice_floors
from .must_pass import must_pass
from .newcomers import newcomers
from .overlap import Incomparable, damaged, overlap
from .rules import Rules
from .verdict import Finding


def check_line(
    expected: Expected,
    roster: Roster | None,
    runs: Sequence[Run],
    rules: Rules,
    metrics: Metrics,
    *,
    baseline_format: int,
    is_first: bool,
    is_bystander: bool,
) -> tuple[list[Finding], list[str]]:
    """The findings, and any note. Costs and freshness are checked only with a run's first protocol.

    A bystander is a trivial baseline beside the system that is gated. Dialogues that must pass are not held against it.
    """
    results = gather(runs, list(metrics.values()))
    tables = [table for table in results.tables if table.protocol == expected.protocol]
    troubles = [*results.failures, *(why for protocol, why in results.refusals if protocol == expected.protocol)]
    if missing := sorted({*expected.seeds} - {run.record.seed for run in runs}):
        troubles.insert(0, f"the run is missing (seed {', '.join(map(str, missing))})")
    if len(tables) > 1:
        troubles.append("its seeds were not scored on the same examples")
    if troubles or not tables:
        return [Finding(expected.title, "run", "failed", "; ".join(troubles) or "its task lacks this protocol")], []
    (table,) = tables
    (entry,) = table.entries
    if strays := [name for name in expected.scores if not metrics[name].applies_to(expected.task)]:
        raise damaged(expected, strays[0])
    upgraded = with_todays_options(expected, table, baseline_format)
    try:
        common = overlap(upgraded, roster, table, [metrics[name] for name in expected.scores])
    except Incomparable as why:
        return [Finding(expected.title, "run", "failed", f"the baseline and the run cannot be compared: {why}")], []
    held = corrected(expected, table, common, metrics, baseline_format)
    findings = [*held.findings, *drops(held.expected, table, held.common, rules, metrics)]
    findings += newcomers(expected, entry, common, metrics)
    findings += [*floors(expected, entry, rules, metrics), *slice_floors(expected, table, rules, metrics)]
    if not is_bystander:
        findings += must_pass(expected, table, rules)
    if is_first:
        findings += error_rate(expected, entry, rules)
        findings += [*budgets(expected, entry, rules, metrics), *freshness(expected, entry, rules)]
    if not common.note:
        return findings, held.notes
    return findings, [
        *held.notes,
        f"{expected.dataset} · {expected.task} · {expected.protocol} has {common.note}. Scores are compared on the "
        f"{len(common.ids):,} that both sides have, and floors hold for all. --update takes the change in.",
    ]
