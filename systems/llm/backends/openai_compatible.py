"""Any server with OpenAI's chat completions: OpenAI, vLLM, llama.cpp, Ollama."""

import json
import math
import os
import time
from collections.abc import Sequence
from typing import Any

from ....datasets.reasoning import without_reasoning
from ..messages import Limits, Reply, Request
from .address import checked
from .base import Backend
from .errors import CallError

_OPENAI = "https://api.openai.com/v1"
_LIKELIEST_TOKENS = 20
"""The most that OpenAI lists for one place of a reply."""


class OpenAICompatible(Backend):
    takes_schema = True
    gives_probabilities = "token"

    def __init__(self, model: str, address: str | None, limits: Limits) -> None:
        super().__init__(model, checked(address or os.environ.get("OPENAI_BASE_URL") or _OPENAI), limits)
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._length_field = "max_completion_tokens" if self.address == _OPENAI else "max_tokens"
        self._streams = True

    def secrets(self) -> Sequence[str | None]:
        return [self._key]

    def connect(self) -> None:
        import openai

        key = self._key or "none"  # local servers need no key, but the client insists on one
        client = openai.OpenAI(base_url=self.address, api_key=key, max_retries=0, timeout=self.limits.timeout)
        self._completions = client.chat.completions

    def call(self, request: Request) -> Reply:
        import openai

        field = self._length_field
        options: dict[str, Any] = {field: request.max_tokens, "seed": request.seed}
        options["messages"] = [message._asdict() for message in request.messages]
        if request.temperature is not None:
            options["temperature"] = request.temperature
        if request.effort is not None:
            options["reasoning_effort"] = request.effort
        if request.schema:
            options["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": json.loads(request.schema)},
            }
        if request.options:
            options |= {"logprobs": True, "top_logprobs": _LIKELIEST_TOKENS}
        try:
            if request.stream and self._streams and not request.options:
                if streamed := self._streamed(request, options):
                    return streamed
                self._streams = False
            completion = self._completions.create(model=self.model, extra_body=request.extra_fields, **options)
            return _reply(completion, request.options)
        except openai.APIStatusError as error:
            if error.status_code == 400 and field == "max_tokens" and _wants_other_field(error.message):
                self._length_field = "max_completion_tokens"
                return self.call(request)
            # A spent quota comes as 429, like throttling, but waiting does not cure it.
            status = 403 if error.code == "insufficient_quota" else error.status_code
            has_code = not error.code or str(error.code) in error.message
            message = error.message if has_code else f"({error.code}) {error.message}"
            raise CallError(message, status, error.response.headers.get("retry-after")) from None
        except openai.APIError as error:
            raise CallError(error.message) from None
        except (ValueError, AttributeError, TypeError, IndexError):
            raise CallError("the response is not a chat completion") from None

    def _streamed(self, request: Request, options: dict[str, Any]) -> Reply | None:
        """None if the server does not stream."""
        import openai

        started, first, parts, reason, usage = time.perf_counter(), None, [], None, None
        try:
            chunks = self._completions.create(
                model=self.model,
                extra_body=request.extra_fields,
                stream=True,
                stream_options={"include_usage": True},
                **options,
            )
        except openai.BadRequestError as error:
            if "stream" in error.message:
                return None
            raise
        for chunk in chunks:
            usage = chunk.usage or usage
            for choice in chunk.choices[:1]:
                reason = choice.finish_reason or reason
                if text := _text(choice.delta.content):
                    parts.append(text)
                    first = first or time.perf_counter() - started
        if not parts and reason is None:
            return None
        if reason is None:
            raise CallError("the stream broke off")
        read, written = (getattr(usage, name, None) or 0 for name in ("prompt_tokens", "completion_tokens"))
        return Reply(
            "".join(parts), reason == "length", read, written, refused=reason == "content_filter", first_token=first
        )


def _wants_other_field(message: str) -> bool:
    return "max_completion_tokens" in message and "support" in message


def _reply(completion: Any, options: Sequence[str]) -> Reply:
    """Some servers give no token counts."""
    choice, usage = completion.choices[0], completion.usage
    text = _text(choice.message.content)
    return Reply(
        text,
        choice.finish_reason == "length",
        getattr(usage, "prompt_tokens", None) or 0,
        getattr(usage, "completion_tokens", None) or 0,
        refused=choice.finish_reason == "content_filter" or bool(choice.message.refusal),
        probabilities=_probabilities(getattr(choice.logprobs, "content", None) or [], options),
    )


def _probabilities(tokens: Sequence[Any], options: Sequence[str]) -> tuple[float, ...] | None:
    """Each option's probability at the first place, outside any reasoning, where the model wrote one of them."""
    wanted = [option.casefold() for option in options]
    texts = [place.token for place in tokens]
    for number, place in enumerate(tokens):
        if place.token.strip().casefold() not in wanted:
            continue
        in_reasoning = without_reasoning("".join(texts[:number])).open_mark
        if in_reasoning or without_reasoning("".join(texts[number:])).had_reasoning:
            continue
        found = dict.fromkeys(wanted, 0.0)
        for other in place.top_logprobs or ():
            if other.token.strip().casefold() in found:
                found[other.token.strip().casefold()] += math.exp(other.logprob)
        return tuple(found[option] for option in wanted) if any(found.values()) else None
    return None


def _text(content: str | list[dict[str, Any]] | None) -> str:
    """Some servers give a list of parts, with the reasoning as one of them."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""
