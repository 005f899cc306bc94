"""One reply of a local model, as it is written: which token comes next, and when to stop."""

import time
from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

from ....core.digest import seed_from
from ....datasets import InputError
from ....datasets.reasoning import may_open_reasoning, without_reasoning
from ..messages import Reply, Request
from .chat_template import ChatTemplate
from .grammar import Constraint

_CLOSING_TOKENS = 12


class Draft:
    """A reply in the making. It has its own random stream, so its batch does not change what is sampled.

    A constraint holds only for the answer. A model that thinks first is free until its reasoning has closed.
    """

    def __init__(
        self,
        request: Request,
        prompt: list[int],
        template: ChatTemplate,
        ends: Collection[int],
        constraint: Constraint | None,
    ) -> None:
        self.request, self.prompt, self._ends, self._constraint = request, prompt, ends, constraint
        self._tokenizer: Any = template.tokenizer
        self._opened = template.open_mark(prompt)
        self.tokens: list[int] = []
        self._ended = False
        self._started, self._first_token = time.perf_counter(), 0.0
        self._answer_from = None if self._opened or template.may_think(request) else 0
        """The place in `tokens` at which the constraint took hold."""
        self._random = torch.Generator().manual_seed(seed_from(request.seed, prompt))

    def add(self, logits: Tensor) -> bool:
        """Choose the next token, and say whether more are wanted."""
        require_numbers(logits)
        self._first_token = self._first_token or time.perf_counter() - self._started
        if self._constraint is None:
            self.tokens.append(self._choose(logits))
            self._ended = self.tokens[-1] in self._ends or self._has_closed()
        elif self._answer_from is None and self._thinks_on(token := self._choose(logits)):
            self.tokens.append(token)
            self._ended = token in self._ends
        else:
            if self._answer_from is None:
                self._answer_from = len(self.tokens)
            self.tokens.append(self._choose(self._constraint.masked(logits)))
            self._ended = self._constraint.add(self.tokens[-1])
        return not self._ended and len(self.tokens) < self.request.max_tokens

    def reply(self) -> Reply:
        first = self._first_token if self.request.stream else None
        return Reply(self._text(), not self._ended, len(self.prompt), len(self.tokens), first_token=first)

    def _choose(self, logits: Tensor) -> int:
        if temperature := self.request.temperature:
            return int(torch.multinomial((logits / temperature).softmax(-1), 1, generator=self._random))
        return int(logits.argmax())

    def _thinks_on(self, token: int) -> bool:
        """Whether the token belongs to the reasoning, or may start it."""
        so_far = without_reasoning(self._opened + self._tokenizer.decode(self.tokens))
        if so_far.had_reasoning:
            return bool(so_far.open_mark)
        text = self._tokenizer.decode([*self.tokens, token])
        starts = may_open_reasoning(text) or bool(without_reasoning(text).open_mark)
        return starts and len(self.tokens) < _CLOSING_TOKENS

    def _has_closed(self) -> bool:
        """A draft inside the reasoning may hold the closing text too, and must not end the reply."""
        closing = self.request.closing
        if not closing or closing not in self._tokenizer.decode(self.tokens[-_CLOSING_TOKENS:]):
            return False
        return closing in without_reasoning(self._text()).text

    def _text(self) -> str:
        """Special tokens are dropped, unless the reply has reasoning, whose marks may be such tokens."""
        whole = self._opened + self._tokenizer.decode([token for token in self.tokens if token not in self._ends])
        if without_reasoning(whole).had_reasoning:
            return str(whole)
        return str(self._tokenizer.decode(self.tokens[self._answer_from or 0 :], skip_special_tokens=True))


def require_numbers(logits: Tensor) -> None:
    """Raise `InputError` for logits that have overflowed."""
    if not logits.max().isfinite():
        raise InputError("The model's output is not a number. If it runs in fp16, use --precision bf16 or fp32.")
