"""Judges the scores. A drop beyond the tolerance fails, unless it is shown to be the system's own noise."""

from collections.abc import Iterator, Mapping

from ...core.plurals import counted
from ...metrics import Metric
from ...metrics.stats import noise
from ..analysis.results import Table
from .baseline import Expected
from .causes import causes
from .changes import Change, change_of
from .findings import ROUNDING, Metrics, incomparable
from .overlap import Overlap
from .rules import DEFAULT_TOLERANCE, Rules, amount, lookup
from .verdict import Finding

_MOST_NOISE_OF_ONE_SEED = 0.2
_NEEDS_ALL = "it cannot be compared without all of the baseline's dialogues. If nothing else has failed, use --update."


def drops(expected: Expected, table: Table, common: Overlap, rules: Rules, metrics: Metrics) -> Iterator[Finding]:
    """A finding for each score of the baseline's line. The first drop that fails also says where the drop is."""
    changes = {}
    for name, score in expected.scores.items():
        metric = metrics[name]
        if trouble := incomparable(name, expected, common.entry, metric):
            yield Finding(expected.title, name, "failed", trouble)
        elif change := change_of(score, len(expected.seeds), common.entry.statistics(metric), common.places, metric):
            changes[name] = change
        else:
            yield Finding(expected.title, name, "failed", _NEEDS_ALL)
    tolerances = {name: lookup(rules.tolerance, expected.names, name) or DEFAULT_TOLERANCE for name in changes}
    findings = judge_changes(expected.title, changes, metrics, tolerances)
    first_failure = next((finding for finding in findings if finding.outcome == "failed"), None)
    for finding in findings:
        where = causes(expected, table, common, changes, rules, metrics) if finding is first_failure else ""
        yield finding._replace(detail=f"{finding.detail}. {where}") if where else finding


def judge_changes(
    title: str, changes: Mapping[str, Change], metrics: Metrics, tolerances: Mapping[str, str]
) -> list[Finding]:
    """The changes are those of one system's scores, by their names."""
    exact = [change for change in changes.values() if change.is_exact]
    share = noise.share_of_noise([change.gains for change in exact or changes.values()])
    return [
        _judged(Finding(title, name, "passed", ""), change, metrics[name], tolerances[name], share)
        for name, change in changes.items()
    ]


def _explained(gains: noise.Gains, metric: Metric, noisy_share: float) -> float:
    """The largest drop that noise explains. One seed is weak evidence, so it explains no collapse of a share."""
    limit = noise.noise_limit(gains, noisy_share)
    return min(limit, _MOST_NOISE_OF_ONE_SEED) if not gains.has_seeds and metric.bounds == (0, 1) else limit


def _judged(finding: Finding, change: Change, metric: Metric, tolerance: str, noisy_share: float) -> Finding:
    gains, drop = change.gains, metric.gain(change.before - change.after)
    tolerated, explained = amount(tolerance, change.before), _explained(gains, metric, noisy_share)
    finding = finding._replace(
        allowed_drop=max(tolerated, explained), fell=drop > ROUNDING, has_one_seed=not gains.has_seeds
    )
    scores = f"{change.before:.4f} to {change.after:.4f}"
    if not finding.fell:
        return finding._replace(detail=scores)
    if drop <= tolerated + ROUNDING:
        return finding._replace(detail=f"{scores}, within the tolerance of {tolerance}")
    worse = f"{scores}, worse by more than {tolerance}"
    evidence = f"the baseline's {len(gains.before)} seeds" if gains.has_seeds else "the dialogues that got better"
    if drop > explained + ROUNDING:
        noisy = f", and by more than the noise that {evidence} show ({explained:.4f})" if explained > ROUNDING else ""
        may_be_noise = not gains.later_seeds_agree if len(gains.after) > 1 else not gains.has_seeds
        return finding._replace(outcome="failed", detail=worse + noisy, may_be_noise=may_be_noise)
    if change.is_exact and (lost := noise.lasting_losses(gains)):
        lasting = f"in {counted(lost, 'dialogue')} every seed is worse than any seed of the baseline"
        return finding._replace(outcome="failed", detail=f"{worse}, and {lasting}")
    return finding._replace(detail=f"{worse}, but within the noise that {evidence} show ({explained:.4f})")
