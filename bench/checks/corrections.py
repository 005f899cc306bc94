"""Holds a run against a baseline whose scores were made by a protocol's earlier rules.

A baseline has no text, so it cannot be scored anew. The run is scored by the baseline's rules instead. Where that gives
what today's rules give, the two are compared. Elsewhere the earlier score is wrong, and could hide a regression.
"""

from dataclasses import replace
from typing import NamedTuple

from ..analysis.results import SystemScores, Table
from ..store.migrations.baselines import LOOSE_FILTER_OPTIONS, scored_as_before
from .baseline import Expected
from .findings import Metrics
from .overlap import Overlap
from .verdict import Finding

_UNSEEN = 0.00005
"""A correction that is smaller than this does not show in a table's four decimals."""
_REMEDY = "Run the system as it was when the baseline was made, and write the baseline again with --update."


class Corrected(NamedTuple):
    """What a line's drops are judged by."""

    expected: Expected
    """Without the scores that the correction moves."""
    common: Overlap
    """With the run's scores by the baseline's rules."""
    findings: list[Finding]
    """A failure for each score that the correction moves."""
    notes: list[str]


def with_todays_options(expected: Expected, table: Table, baseline_format: int) -> Expected:
    """The line with the table's options in its signature, if its own are those of the protocol's earlier rules."""
    then, now = expected.signature.options, table.conditions.options
    if then == now:
        return expected
    if then in LOOSE_FILTER_OPTIONS or scored_as_before(table.entries[0].first.stored, then, baseline_format):
        return expected.model_copy(update={"signature": replace(expected.signature, options=now)})
    return expected


def corrected(expected: Expected, table: Table, common: Overlap, metrics: Metrics, baseline_format: int) -> Corrected:
    """A line that was made by today's rules, or by earlier ones that need no correction, is left as it is."""
    if expected.signature.options in (table.conditions.options, *LOOSE_FILTER_OPTIONS):
        return Corrected(expected, common, [], [])
    today = common.entry
    held = {name: metrics[name] for name in expected.scores if today.statistics(metrics[name])}
    earlier = _by_earlier_rules(expected, common, held, baseline_format)
    causes = dict.fromkeys(remark for summary in table.entries[0].summaries for remark in summary.remarks)
    failures = {}
    for name, metric in held.items():
        pairs = zip(earlier.values(metric), today.values(metric), strict=False)
        if not earlier.values(metric) or any(abs(then - now) >= _UNSEEN for then, now in pairs):
            then = f"{earlier.mean(metric):.4f}" if earlier.values(metric) else "no score"
            why = (
                f"the baseline was scored by the rules of an earlier release, which have since been corrected (see the "
                f"changelog). They give this run {then}, and today's give it {today.mean(metric):.4f}, "
                "so a regression could go unseen."
            )
            failures[name] = Finding(expected.title, name, "failed", " ".join([why, *causes, _REMEDY]))
    scores = {name: score for name, score in expected.scores.items() if name not in failures}
    has_changed = any(abs(scores[name].mean - earlier.mean(held[name])) >= _UNSEEN for name in scores if name in held)
    note = (
        f"The baseline of {expected.title} is from an earlier release, and the run's answers have changed since. "
        f"If the corrections in the changelog apply to the earlier answers, a regression could go unseen. {_REMEDY}"
    )
    return Corrected(
        expected.model_copy(update={"scores": scores}),
        common._replace(entry=earlier),
        list(failures.values()),
        [note] if has_changed and not failures else [],
    )


def _by_earlier_rules(expected: Expected, common: Overlap, metrics: Metrics, baseline_format: int) -> SystemScores:
    """The run's scores on the dialogues that it has in common with the baseline."""
    places = {id: place for place, id in enumerate(common.ids)}
    entry = replace(common.entry, seeds={})
    for seed, scores in common.entry.seeds.items():
        before = scored_as_before(scores.stored, expected.signature.options, baseline_format)
        assert before
        shared = replace(before, cases=[case for case in before.cases if case.dialogue in places])
        is_same = before.cases == scores.scored.cases
        entry.seeds[seed] = scores if is_same else scores.of_part(shared, list(metrics.values()), places)
    return entry
