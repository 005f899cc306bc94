"""What a back end is asked, and what it answers."""

import json
from typing import Any, Literal, NamedTuple

_CHARACTERS_PER_TOKEN = 3.5
_TOKENS_PER_MESSAGE = 4
SHORTEST_REPLY = 256
"""A flexible request's `max_tokens` is not lowered below this."""
PROBE_REPLY_TOKENS = 16
"""The reply's limit for a call whose text is not read. Some services allow no fewer."""


class Message(NamedTuple):
    """One message of a chat.

    Attributes:
        role: `system`, `user` or `assistant`.
        content: Its text.
    """

    role: Literal["system", "user", "assistant"]
    content: str


class Request(NamedTuple):
    """What a back end is asked.

    Attributes:
        messages: The chat so far.
        max_tokens: The longest reply.
        temperature: For sampling. None means that the service's default holds; a local model is then greedy.
        seed: For sampling.
        closing: A text after which the model may be stopped, once it has written it outside its reasoning.
        flexible: Whether `max_tokens` is only a guess, which is lowered where the model has less room.
        effort: How much a reasoning model should think: `none`, or a level such as `low`. None leaves it to the model.
        fields: The setting `request_fields`, as JSON text. `extra_fields` has it as a dict.
        check_length: Whether to check that the server has read the whole prompt.
        schema: A JSON schema that the reply must follow, as JSON text. Only a back end that `takes_schema` gets one.
        options: Texts with which the reply may start. A back end that `gives_probabilities` returns one for each.
        stream: Whether to stream the reply, if the back end can, so as to fill in `Reply.first_token`.
        answer_tokens: Enough for the answer alone. The harness lowers `max_tokens` to it for a model that does not
            think.
    """

    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float | None
    seed: int
    closing: str = ""
    flexible: bool = False
    effort: str | None = None
    fields: str | None = None
    check_length: bool = True
    schema: str | None = None
    options: tuple[str, ...] = ()
    stream: bool = False
    answer_tokens: int | None = None

    @property
    def extra_fields(self) -> dict[str, Any]:
        """Further fields that the user wants in the request to the service."""
        return dict(json.loads(self.fields or "{}"))

    def without_system(self) -> "Request":
        """The request with its system message at the start of the first user message, for a model with no such role."""
        if self.messages[0].role != "system":
            return self
        system, first, *rest = self.messages
        return self._replace(messages=(Message("user", f"{system.content}\n\n{first.content}"), *rest))

    @property
    def estimated_tokens(self) -> int:
        """The prompt's tokens, guessed from its length."""
        return sum(estimate_tokens(message.content) + _TOKENS_PER_MESSAGE for message in self.messages)


class Reply(NamedTuple):
    """What a model answered. Only `text` is needed.

    Attributes:
        text: All that it wrote. Reasoning in tags such as `<think>` is taken out later.
        truncated: Whether it reached `max_tokens`.
        tokens_in: The prompt's tokens, as the service counts them. Left at 0, they are estimated.
        tokens_out: The reply's tokens, in the same way.
        seconds: The time of the successful attempt. The harness sets it.
        timing: What else was going on while `seconds` was measured. The harness sets it.
        service_seconds: The time that the service itself reports, if it does.
        refused: Whether a content filter, or the model, refused to answer.
        estimated: Whether the harness has estimated the tokens.
        probabilities: For each of the request's `options`, the probability that the reply starts with it.
        unconstrained: Whether the request's schema could not be sent, or the reply breaks it. The harness sets it.
        first_token: For a streamed reply, the seconds until its first token.
        default_temperature: Whether the model refused the temperature, and sampled at its own. The harness sets it.
    """

    text: str
    truncated: bool = False
    tokens_in: int = 0
    tokens_out: int = 0
    seconds: float = 0.0
    timing: str = "one at a time"
    service_seconds: float | None = None
    refused: bool = False
    estimated: bool = False
    probabilities: tuple[float, ...] | None = None
    unconstrained: bool = False
    first_token: float | None = None
    default_temperature: bool = False


class Failure(NamedTuple):
    """The service gave no reply. This is not a wrong answer: asking again may get one."""

    cause: str


class Limits(NamedTuple):
    """How calls are made, from the flags of the same names. None of it changes a reply, or a run's identity."""

    concurrency: int = 16
    retries: int = 5
    timeout: float = 120.0
    max_calls: int | None = None
    max_tokens: int | None = None


def estimate_tokens(text: str) -> int:
    return round(len(text) / _CHARACTERS_PER_TOKEN)
