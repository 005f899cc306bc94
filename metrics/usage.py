"""What predictions cost, as means for each dialogue. No protocol changes these."""

from collections.abc import Mapping, Sequence
from typing import Any

from .statistics import Statistics

_FIELDS = {"calls": "calls", "tokens-in": "tokens_in", "tokens-out": "tokens_out", "bad-replies": "bad_replies"}
_TRUNCATION_REMEDY = "Allow longer replies with --set reply_tokens=N, or less thinking with --set reasoning_effort=low."


def statistics(usages: Sequence[Mapping[str, Any]]) -> dict[str, Statistics]:
    """What a system did not measure is left out, not shown as 0."""
    fields = {"latency": "seconds"} if any(usage["timing"] or usage["seconds"] for usage in usages) else {}
    fields |= _FIELDS if any(usage["calls"] for usage in usages) else {}
    return {name: Statistics.mean([usage[field] for usage in usages]) for name, field in fields.items()}


def remarks(usages: Sequence[Mapping[str, Any]]) -> list[str]:
    said = []
    if bad := sum(usage["bad_replies"] for usage in usages):
        calls = sum(usage["calls"] for usage in usages)
        said.append(f"{bad:,} of {calls:,} replies were unreadable or truncated, and count as empty.")
    if refused := sum(usage.get("refused", 0) for usage in usages):
        said.append(f"Refused by a content filter or by the model, and counted with those: {refused:,}.")
    if truncated := sum(usage.get("truncated", 0) for usage in usages):
        said.append(f"Cut off before their answer: {truncated:,}. {_TRUNCATION_REMEDY}")
    if conditions := sorted({condition for usage in usages for condition in usage["timing"]}):
        said.append(f"Calls were timed as: {'; '.join(conditions)}.")
    return said
