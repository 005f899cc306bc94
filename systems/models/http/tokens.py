"""The token counts that a service gives with its reply."""

from collections.abc import Sequence
from typing import Any

import jmespath

from .events import Event

USUAL_PLACES = "usage || message.usage || response.usage"
"""Where OpenAI's and Anthropic's replies and streams have them."""
_READ_FROM_CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")
"""Anthropic counts these apart from `input_tokens`."""


def token_counts(events: Sequence[Event], path: str) -> tuple[int, int]:
    """The tokens in and out, or 0 where the service gives none. A stream's counts are running totals."""
    counts: dict[str, int] = {}
    for event in events:
        usage = jmespath.search(path, event.value)
        for name, count in usage.items() if isinstance(usage, dict) else ():
            if _is_a_count(count):
                counts[name] = max(counts.get(name, 0), int(count))
    cached = sum(counts.get(name, 0) for name in _READ_FROM_CACHE)
    read = counts.get("prompt_tokens") or counts.get("input_tokens", 0) + cached
    written = counts.get("completion_tokens") or counts.get("output_tokens", 0)
    # Some services count reasoning only in the total.
    return read, max(written, counts.get("total_tokens", 0) - read) if read else written


def _is_a_count(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 2**53
