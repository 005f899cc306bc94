"""A Hugging Face chat model, in this process. Its weights are loaded at the first reply that is not cached."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ...hardware import Hardware
from ...neural.hub import revision
from ..budget import Budget
from ..messages import SHORTEST_REPLY, Failure, Limits, Reply, Request
from ..models import TOY_LLMS
from .base import BatchingBackend
from .errors import CallError

if TYPE_CHECKING:
    from .chat_model import ChatModel

_ARITHMETIC = 2
"""Raise it when a model would compute other numbers in the same precision, so that no stored reply is used."""
_WITHOUT_THINKING = 1024
"""The longest flexible reply of a model that does not think, so that one that never stops is not waited for."""


class Local(BatchingBackend):
    takes_schema = True
    gives_probabilities = "text"

    def __init__(self, model: str, hardware: Hardware, limits: Limits) -> None:
        super().__init__(model, None, limits)
        self._hardware = hardware

    @cached_property
    def identity(self) -> str:
        return f"{revision(self.model)}, {self._hardware.llm_precision}, v{_ARITHMETIC}"

    @property
    def caveats(self) -> Sequence[str]:
        if f"hf:{self.model}" not in TOY_LLMS:
            return []
        return [f"hf:{self.model} is a toy model, which only shows the pipeline. To judge a method, change --llm."]

    @cached_property
    def chat_model(self) -> "ChatModel":
        from .chat_model import ChatModel

        return ChatModel(self.model, self._hardware)

    def call(self, request: Request) -> Reply:
        ((_, outcome),) = self.complete([request], Budget(None, None))
        if isinstance(outcome, Failure):
            raise CallError(outcome.cause, 413)
        return outcome

    def complete(self, requests: Sequence[Request], budget: Budget) -> Iterator[tuple[int, Reply | Failure]]:
        """Requests with options come first, one at a time. The others go in the fewest equal batches."""
        model = self.chat_model
        requests = [_without_thinking(request) if request.options else request for request in requests]
        prompts = [model.template.prompt(request) for request in requests]
        requests = [self._fitted(request, len(prompt)) for request, prompt in zip(requests, prompts, strict=True)]
        most = [len(prompt) + request.max_tokens for prompt, request in zip(prompts, requests, strict=True)]
        fitting = []
        for index, tokens in enumerate(most):
            if tokens <= model.window:
                fitting.append(index)
            else:
                cause = f"hf:{self.model} reads {model.window} tokens, not {tokens}"
                yield index, Failure(f"{cause}; lower the exemplars or reply_tokens")
        # In this order, prompts that start alike follow each other.
        for index in sorted((index for index in fitting if requests[index].options), key=prompts.__getitem__):
            if not budget.reserve(most[index]):
                raise budget.exhausted()
            started = time.perf_counter()
            reply = model.score(prompts[index], requests[index].options)
            budget.settle(most[index], reply.tokens_in + reply.tokens_out)
            yield index, reply._replace(seconds=time.perf_counter() - started)
        waiting = deque(sorted((index for index in fitting if not requests[index].options), key=most.__getitem__))
        widest = self.limits.concurrency if model.batches else 1
        while waiting:
            size = math.ceil(len(waiting) / math.ceil(len(waiting) / widest))
            batch: list[int] = []
            while len(batch) < size and budget.reserve(most[waiting[0]]):
                batch.append(waiting.popleft())
            if not batch:
                raise budget.exhausted()
            started = time.perf_counter()
            replies = model.generate([prompts[index] for index in batch], [requests[index] for index in batch])
            seconds = (time.perf_counter() - started) / len(batch)  # each reply has an equal share
            timing = f"a share of a batch of up to {widest}" if widest > 1 else "one at a time"
            for index, reply in zip(batch, replies, strict=True):
                budget.settle(most[index], reply.tokens_in + reply.tokens_out)
                yield index, reply._replace(seconds=seconds, timing=timing)

    def _fitted(self, request: Request, prompt_tokens: int) -> Request:
        """The request, with no longer a reply than the model needs and, if it is flexible, has room for."""
        if request.answer_tokens and not self.chat_model.template.may_think(request):
            request = request._replace(max_tokens=min(request.max_tokens, request.answer_tokens))
        if not request.flexible:
            return request
        needed = request.max_tokens if self.chat_model.template.may_think(request) else _WITHOUT_THINKING
        room = max(self.chat_model.window - prompt_tokens, SHORTEST_REPLY)
        return request._replace(max_tokens=min(request.max_tokens, needed, room))


def _without_thinking(request: Request) -> Request:
    """Options are scored as the reply's first words, so nothing is written."""
    return request._replace(effort="none", max_tokens=1, flexible=False)
