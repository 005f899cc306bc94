"""What a back end is asked, and what it answers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from .budget import Budget

_CHARACTERS_PER_TOKEN = 3.5
_TOKENS_PER_MESSAGE = 4
SHORTEST_REPLY = 256
"""A flexible request's `max_tokens` is not lowered below this."""


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(NamedTuple):
    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float | None
    """None sends no temperature; a local model is then greedy."""
    seed: int
    closing: str = ""
    """A local model stops once it has written this outside its reasoning."""
    flexible: bool = False
    """Whether `max_tokens` is only our guess, which a back end lowers where the model has less room."""
    effort: str | None = None
    """How much a reasoning model should think: `none`, or a level such as `low`. None leaves it to the model."""
    fields: str | None = None
    """A JSON object of further fields for the service."""
    check_length: bool = True
    """Whether to stop when the server seems to have cut the prompt. It changes no reply."""

    @property
    def extra_fields(self) -> dict[str, Any]:
        return dict(json.loads(self.fields or "{}"))

    def without_system(self) -> "Request":
        """With the system message at the start of the first user message, for a model that has no such role."""
        if self.messages[0].role != "system":
            return self
        system, first, *rest = self.messages
        return self._replace(messages=(Message("user", f"{system.content}\n\n{first.content}"), *rest))

    @property
    def estimated_tokens(self) -> int:
        return sum(estimate_tokens(message.content) + _TOKENS_PER_MESSAGE for message in self.messages)


class Reply(NamedTuple):
    text: str
    truncated: bool
    tokens_in: int
    tokens_out: int
    seconds: float = 0.0
    """Of the successful attempt alone."""
    timing: str = "one at a time"
    """What else was going on while `seconds` was measured."""
    service_seconds: float | None = None
    """The time that the service itself reports, if it does."""
    refused: bool = False
    """Whether a content filter, or the model, refused to answer."""


class Failure(NamedTuple):
    """The service gave no reply. This is not a wrong answer: asking again may get one."""

    cause: str


class Limits(NamedTuple):
    """How calls are made. None of this changes a reply, so none of it is part of a run's identity."""

    concurrency: int = 16
    retries: int = 5
    timeout: float = 120.0
    max_calls: int | None = None
    max_tokens: int | None = None


class Backend(ABC):
    @property
    @abstractmethod
    def identity(self) -> str:
        """With the back end and model name, all that decides who answers: an address, or a revision and precision."""

    @property
    def caveats(self) -> Sequence[str]:
        """What must be said beside this model's scores."""
        return ()

    @abstractmethod
    def complete(self, requests: Sequence[Request], budget: Budget) -> Iterator[tuple[int, Reply | Failure]]:
        """Yield each request's index and outcome as soon as it is known."""


def estimate_tokens(text: str) -> int:
    return round(len(text) / _CHARACTERS_PER_TOKEN)
