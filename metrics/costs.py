"""What predictions cost, in any task: from the usage that a system reports, and from `bench profile`."""

import math
from collections.abc import Sequence
from typing import Literal

from .base import Metric
from .cases import Case, StoredUsage
from .stats.statistics import Statistics

_TRUNCATION_REMEDY = "Allow longer replies with --set reply_tokens=N, or less thinking with --set reasoning_effort=low."


class UsageMetric(Metric):
    """The mean of one field of `Usage` over the scored examples. What a system did not measure is left out, not 0."""

    better = "lower"
    is_cost = True
    bounds = (0, math.inf)

    def __init__(self, name: str, heading: str, field: str, digits: int) -> None:
        super().__init__()
        self.name, self.heading, self._field, self.digits = name, heading, field, digits

    def statistics(self, cases: Sequence[Case]) -> Statistics | None:
        if not any(self._is_measured(case.usage) for case in cases if case.usage):
            return None
        return Statistics.of("mean", [self._value_and_weight(case.usage) if case.usage else (0, 1) for case in cases])

    def _value_and_weight(self, usage: StoredUsage) -> tuple[float, int]:
        return usage[self._field], 1

    def _is_measured(self, usage: StoredUsage) -> bool:
        if self._field == "bad_replies" and usage[self._field]:  # a file of replies has those, and reports no calls
            return True
        return bool(usage["calls"] and (usage["tokens_in"] or usage[self._field]))


def lacks_token_counts(usage: StoredUsage) -> bool:
    """Whether a prediction made calls, and has no count of their tokens."""
    return bool(usage["calls"]) and not (usage["tokens_in"] or usage["tokens_out"])


class Tokens(UsageMetric):
    """The mean tokens of a prediction. One whose calls gave no counts is left out, since they were not free."""

    def _value_and_weight(self, usage: StoredUsage) -> tuple[float, int]:
        return usage[self._field], 0 if lacks_token_counts(usage) else 1


class Latency(UsageMetric):
    """The mean seconds of a prediction. One that got no answer has no time, and is left out."""

    def _value_and_weight(self, usage: StoredUsage) -> tuple[float, int]:
        return usage["seconds"], 0 if usage.get("unanswered") else 1

    def _is_measured(self, usage: StoredUsage) -> bool:
        return bool(usage["timing"] or usage["seconds"])


class AnswerCoverage(Metric):
    """The mean share of an example's answers that could be read, for a system that goes on without the others.

    A reranker whose model refuses keeps its base's order, and so its scores alone would not show the loss.
    """

    name, heading = "answer-coverage", "Answer coverage"
    bounds = (0, 1)
    digits = 3

    def applies_to(self, task: str) -> bool:
        return True

    def statistics(self, cases: Sequence[Case]) -> Statistics | None:
        usages = [case.usage or {} for case in cases]
        counts = [(usage.get("answers", 0), usage.get("unread_answers", 0)) for usage in usages]
        if not any(asked for asked, _ in counts):
            return None
        return Statistics.of("mean", [(1 - unread / asked, 1) if asked else (0, 0) for asked, unread in counts])


class ProfileMetric(Metric):
    """A figure that `bench profile` stores with a run."""

    is_cost = True

    def __init__(self, name: str, heading: str, digits: int, better: Literal["higher", "lower"] = "lower") -> None:
        super().__init__()
        self.name, self.heading, self.digits, self.better = name, heading, digits, better

    def statistics(self, cases: Sequence[Case]) -> None:
        """Measured by `bench profile`, so it cannot be computed from predictions."""


LATENCY = Latency("latency", "latency (s)", "seconds", 3)
TOKENS = (
    Tokens("tokens-in", "tokens in", "tokens_in", 0),
    Tokens("tokens-out", "tokens out", "tokens_out", 0),
)
ANSWER_COVERAGE = AnswerCoverage()
USAGE = (
    LATENCY,
    UsageMetric("calls", "calls", "calls", 1),
    *TOKENS,
    UsageMetric("bad-replies", "bad replies", "bad_replies", 2),
    ANSWER_COVERAGE,
)
P50 = ProfileMetric("p50", "p50 (ms)", 2)
P95 = ProfileMetric("p95", "p95 (ms)", 2)
COST = ProfileMetric("cost", "cost per 1,000", 4)
"""The price of 1,000 predictions. Without a profile, it comes from a run's tokens and prices."""
ERROR_RATE = ProfileMetric("error-rate", "error rate", 4)
"""The share of a service's calls that failed, retries included. It comes from the run's record."""
PROFILE = (
    P50,
    P95,
    ProfileMetric("p99", "p99 (ms)", 2),
    ProfileMetric("throughput", "requests/s", 2, better="higher"),
    ProfileMetric("cold-start", "cold start (s)", 2),
    ProfileMetric("memory", "memory (MB)", 0),
    COST,
)


def usage_remarks(usages: Sequence[StoredUsage]) -> list[str]:
    """Sentences on a run's bad replies, and on how its calls were timed."""
    remarks = []
    if bad := sum(usage["bad_replies"] for usage in usages if usage["calls"]):
        calls = sum(usage["calls"] for usage in usages)
        remarks.append(f"{bad:,} of {calls:,} replies were unreadable or truncated, and count as empty.")
    if refused := sum(usage.get("refused", 0) for usage in usages):
        remarks.append(f"Refused by a content filter or by the model, and counted with those: {refused:,}.")
    if truncated := sum(usage.get("truncated", 0) for usage in usages):
        remarks.append(f"Cut off before their answer: {truncated:,}. {_TRUNCATION_REMEDY}")
    if unread := sum(usage.get("unread_answers", 0) for usage in usages):
        asked = sum(usage.get("answers", 0) for usage in usages)
        remarks.append(
            f"{unread:,} of {asked:,} answers could not be read in the end, which lowers the answer coverage."
        )
    if unconstrained := sum(usage.get("unconstrained", 0) for usage in usages):
        calls = sum(usage["calls"] for usage in usages)
        remarks.append(
            f"{unconstrained:,} of {calls:,} replies were not constrained: the back end takes no schema, or did not "
            "keep to it."
        )
    if conditions := sorted({condition for usage in usages for condition in usage["timing"]}):
        remarks.append(f"Calls were timed as: {'; '.join(conditions)}.")
    return remarks
