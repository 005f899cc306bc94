"""Holds a command's limits on calls and tokens over all its batches of runs, each of which counts from 0."""

from collections.abc import Iterable

from ..config.run_config import RunConfig
from ..store.record import Record


class Allowance:
    def __init__(self) -> None:
        self._calls = self._tokens = 0

    def take(self, records: Iterable[Record]) -> None:
        for record in records:
            self._calls += record.spent[0]
            self._tokens += record.spent[1]

    def applied_to(self, config: RunConfig) -> RunConfig:
        """The configuration with what is left of its limits."""
        left = {}
        if config.max_calls is not None:
            left["max_calls"] = max(config.max_calls - self._calls, 0)
        if config.max_tokens is not None:
            left["max_tokens"] = max(config.max_tokens - self._tokens, 1)
        return config.model_copy(update=left)
