"""Holds a local model to a JSON schema, by ruling out each token that the schema does not allow next."""

from collections.abc import Collection
from typing import Any

import torch
from llguidance import LLMatcher, LLParserLimits
from llguidance.hf import from_tokenizer
from torch import Tensor

from ....datasets import InputError

_WITHOUT = "Go on without constrained output with --set constrained=false."
_LAYOUT: Any = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False}
"""The white space of JSON, as in the exemplars. Free white space would let a model write blanks for ever."""


class Constraint:
    """Follows one reply, token by token."""

    def __init__(self, matcher: LLMatcher) -> None:
        self._matcher = matcher

    def masked(self, logits: Tensor) -> Tensor:
        """The logits [vocabulary], with minus infinity for each token that may not come next."""
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        return logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)

    def add(self, token: int) -> bool:
        """Take the next token, and say whether the value is complete."""
        if not self._matcher.consume_token(token):
            raise InputError(f"The schema could not be followed ({self._matcher.get_error()[:200]}). {_WITHOUT}")
        return self._matcher.is_stopped()


class Grammars:
    """Makes constraints for one model's vocabulary."""

    def __init__(self, model: str, tokenizer: Any, size: int, ends: Collection[int]) -> None:
        try:
            self._vocabulary = from_tokenizer(tokenizer, max(size, len(tokenizer)), sorted(ends))
        except ValueError as error:
            raise InputError(f"The tokeniser of '{model}' cannot be held to a schema ({error}). {_WITHOUT}") from error
        self._matchers: dict[str, LLMatcher] = {}

    def constraint(self, schema: str) -> Constraint:
        """`schema` is JSON text."""
        if schema not in self._matchers:
            grammar = LLMatcher.grammar_from_json_schema(schema, defaults=_LAYOUT)
            matcher = LLMatcher(self._vocabulary, grammar, log_level=0, limits=LLParserLimits(verbose_errors=False))
            if matcher.is_error():
                raise InputError(f"The schema cannot be used ({matcher.get_error()[:200]}). {_WITHOUT}")
            self._matchers[schema] = matcher
        return Constraint(self._matchers[schema].deep_copy())
