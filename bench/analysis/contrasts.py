"""Differences between a table's rows, with Holm's correction across those that are shown together."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...core.plurals import counted
from ...metrics import Metric
from ...metrics.stats import inference
from ..config.arguments import Noise
from .results import SystemScores, Table
from .view import View, one_named

_TESTS: dict[Noise, str] = {
    "dialogues": "paired t-test clustered by dialogue",
    "seeds": "the papers' t-test across seeded runs (Welch)",
}
SHORT_TESTS: dict[Noise, str] = {"dialogues": "paired test over dialogues", "seeds": "t-test over seeds"}
COVERS: dict[Noise, str] = {
    "dialogues": "It covers the choice of test dialogues, not training noise.",
    "seeds": "It covers training noise, not the choice of test dialogues.",
}


class Contrast(NamedTuple):
    entry: SystemScores
    versus: SystemScores
    metric: Metric
    difference: inference.Difference
    adjusted: float | None
    """The p-value after Holm's correction."""

    @property
    def significant(self) -> bool:
        return self.adjusted is not None and self.adjusted < inference.ALPHA

    @property
    def better(self) -> bool:
        return self.metric.gain(self.difference.value) > 0


def compare_all(pairs: Iterable[tuple[SystemScores, SystemScores, Metric]], noise: Noise) -> list[Contrast]:
    """Test each (a, b, metric). They are one family for Holm's correction."""
    asked = list(pairs)
    differences = [_difference(a, b, metric, noise) for a, b, metric in asked]
    adjusted = inference.holm([difference.p for difference in differences])
    return [Contrast(*pair, difference, p) for pair, difference, p in zip(asked, differences, adjusted, strict=True)]


def _difference(a: SystemScores, b: SystemScores, metric: Metric, noise: Noise) -> inference.Difference:
    test: inference.Test = "t over seeds" if noise == "seeds" else "paired t"
    untested = inference.Difference(a.mean(metric) - b.mean(metric), test)
    if untrained := next((entry for entry in (a, b) if entry.is_untrained), None):
        return untested._replace(remark=f"{untrained.label} had nothing to learn from")
    if noise == "seeds":
        return inference.over_seeds(a.values(metric), b.values(metric))
    if not (a.statistics(metric) and b.statistics(metric)):
        return untested._replace(remark="a figure of the whole run: no test over dialogues")
    return inference.over_dialogues(a.statistics(metric), b.statistics(metric))


def ranked(entries: Iterable[SystemScores], metric: Metric) -> list[SystemScores]:
    """Best first."""
    return sorted(entries, key=lambda entry: -metric.gain(entry.mean(metric)))


def of_tables(tables: Sequence[Table], view: View) -> list[Contrast]:
    """Every row against the reference or, without one, each column's best against its second."""
    pairs: list[tuple[SystemScores, SystemScores, Metric]] = []
    for table in tables:
        reference = one_named(view.reference, table) if view.reference else None
        for metric in view.scores(table):
            entries = table.having(metric)
            if reference and reference in entries:
                pairs += [(entry, reference, metric) for entry in entries if entry is not reference]
            elif not view.reference and len(entries) > 1:
                best, second, *_ = ranked(entries, metric)
                pairs.append((best, second, metric))
    return compare_all(pairs, view.test)


def by_cell(tables: Sequence[Table], view: View) -> dict[tuple[SystemScores, Metric], Contrast]:
    """Those of `of_tables`, by the row and the column that each marks."""
    return {(contrast.entry, contrast.metric): contrast for contrast in of_tables(tables, view)}


def count_tested(contrasts: Sequence[Contrast]) -> int:
    """How many comparisons Holm's correction is over."""
    return sum(contrast.adjusted is not None for contrast in contrasts)


def method(contrasts: Sequence[Contrast], noise: Noise) -> str:
    """The tests that were used, for a caption."""
    randomised = any(contrast.difference.test == "paired randomisation" for contrast in contrasts)
    also = ", or paired randomisation over dialogues for corpus-level metrics" if randomised else ""
    return f"{_TESTS[noise]}{also}; Holm-corrected over {counted(count_tested(contrasts), 'comparison')}"
