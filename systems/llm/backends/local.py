"""A Hugging Face chat model, in this process. Its weights are loaded at the first reply that is not cached."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ...hardware import Hardware
from ...neural.hub import configuration, revision
from ..budget import Budget
from ..messages import SHORTEST_REPLY, Failure, Limits, Reply, Request
from .base import BatchingBackend
from .errors import CallError

if TYPE_CHECKING:
    from .chat_model import ChatModel

_SMALL = 2.5e9  # parameters, embeddings aside
_WITHOUT_THINKING = 1024
"""The longest flexible reply of a model that does not think, so that one that never stops is not waited for."""


class Local(BatchingBackend):
    def __init__(self, model: str, hardware: Hardware, limits: Limits) -> None:
        super().__init__(model, None, limits)
        self._hardware = hardware

    @cached_property
    def identity(self) -> str:
        return f"{revision(self.model)}, {self._hardware.precision}"

    @property
    def caveats(self) -> Sequence[str]:
        shape = configuration(self.model)
        size = 12 * shape.get("num_hidden_layers", 0) * shape.get("hidden_size", 0) ** 2
        caveat = f"hf:{self.model} is so small that it only shows the pipeline. To judge a method, change --llm."
        return [caveat] if 0 < size < _SMALL else []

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
        """In the fewest equal batches. Each reply's time is an equal share of its batch's."""
        model = self.chat_model
        prompts = [model.template.prompt(request) for request in requests]
        requests = [self._fitted(request, len(prompt)) for request, prompt in zip(requests, prompts, strict=True)]
        most = [len(prompt) + request.max_tokens for prompt, request in zip(prompts, requests, strict=True)]
        waiting = deque(sorted(range(len(requests)), key=most.__getitem__))
        while waiting and most[waiting[-1]] > model.window:
            cause = f"hf:{self.model} reads {model.window} tokens, not {most[waiting[-1]]}"
            yield waiting.pop(), Failure(f"{cause}; lower the exemplars or reply_tokens")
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
            seconds = (time.perf_counter() - started) / len(batch)
            timing = f"a share of a batch of up to {widest}" if widest > 1 else "one at a time"
            for index, reply in zip(batch, replies, strict=True):
                budget.settle(most[index], reply.tokens_in + reply.tokens_out)
                yield index, reply._replace(seconds=seconds, timing=timing)

    def _fitted(self, request: Request, prompt_tokens: int) -> Request:
        """A flexible request, with no longer a reply than the model needs and has room for."""
        if not request.flexible:
            return request
        needed = request.max_tokens if self.chat_model.template.may_think(request) else _WITHOUT_THINKING
        room = max(self.chat_model.window - prompt_tokens, SHORTEST_REPLY)
        return request._replace(max_tokens=min(request.max_tokens, needed, room))
