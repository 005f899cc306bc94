"""Any server with OpenAI's chat completions: OpenAI, vLLM, llama.cpp, Ollama."""

import json
import math
import os
import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

from ....datasets.reasoning import without_reasoning
from ..messages import Limits, Reply, Request
from ..options import written_option
from .address import checked
from .base import Backend
from .errors import CallError
from .model_list import ModelList

_OPENAI = "https://api.openai.com/v1"
_LIKELIEST_TOKENS = 20
"""The most that OpenAI lists for one place of a reply."""
_FEWER_LIKELIEST_TOKENS = 5
"""The most that some Azure deployments list."""
_AROUND_AN_OPTION = ' \t\n"*:.,}'
"""What a token may hold beside an option."""
_CAUSE_FIELDS = ("code", "loc", "error", "message", "msg", "detail", "metadata", "raw")
"""Where services put an error's cause. Other fields may repeat the request."""


class OpenAICompatible(Backend):
    takes_schema = True
    gives_probabilities = "answer"

    def __init__(self, model: str, address: str | None, limits: Limits) -> None:
        super().__init__(model, checked(address or os.environ.get("OPENAI_BASE_URL") or _OPENAI), limits)
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._length_field = "max_completion_tokens" if self.address == _OPENAI else "max_tokens"
        self.may_cut_prompts = self.address != _OPENAI
        self._streams = self._takes_seed = True
        self._likeliest_tokens = _LIKELIEST_TOKENS

    def secrets(self) -> Sequence[str | None]:
        return [self._key]

    def connect(self) -> None:
        import openai

        key = self._key or "none"  # local servers need no key, but the client insists on one
        client = openai.OpenAI(base_url=self.address, api_key=key, max_retries=0, timeout=self.limits.timeout)
        self._completions = client.chat.completions
        self._model_list = ModelList(client, self.limits.timeout)

    def describe(self, probe: Request) -> Mapping[str, str]:
        """The model's id and fingerprint in a reply, and its entry in the server's list."""
        options = self._options(probe)
        try:
            with _as_call_errors():
                completion = self._completions.create(**options)
                _reply(completion, ())
        except CallError as error:
            if self._adapts_to(error, options):
                return self.describe(probe)
            raise
        facts = {name: getattr(completion, name, None) for name in ("model", "system_fingerprint")}
        return {name: str(value) for name, value in facts.items() if value} | self._model_list.entry(self.model)

    def call(self, request: Request) -> Reply:
        options = self._options(request)
        try:
            with _as_call_errors():
                if request.stream and self._streams and not request.options:
                    if streamed := self._streamed(options):
                        return streamed
                    self._streams = False
                return _reply(self._completions.create(**options), request.options)
        except CallError as error:
            if self._adapts_to(error, options):
                return self.call(request)
            raise

    def _options(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {
            "model": self.model,
            "messages": [message._asdict() for message in request.messages],
            self._length_field: request.max_tokens,
            "extra_body": request.extra_fields,
        }
        if self._takes_seed:
            options["seed"] = request.seed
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
            options |= {"logprobs": True, "top_logprobs": self._likeliest_tokens}
        return options

    def _adapts_to(self, error: CallError, sent: Mapping[str, Any]) -> bool:
        """Change the field that `error` refuses, for all later requests too. False if it names none."""
        if "max_tokens" in sent and error.is_about("max_completion_tokens") and "support" in str(error):
            self._length_field = "max_completion_tokens"
        elif "seed" in sent and error.is_about("seed"):
            self._takes_seed = False
        elif sent.get("top_logprobs") == _LIKELIEST_TOKENS and error.is_about("top_logprobs"):
            self._likeliest_tokens = _FEWER_LIKELIEST_TOKENS
        else:
            return False
        return True

    def _streamed(self, options: Mapping[str, Any]) -> Reply | None:
        """The reply, read as a stream. None if the server does not stream."""
        started, first, parts, reason, usage, refused = time.perf_counter(), None, [], None, None, False
        try:
            with _as_call_errors():
                chunks = self._completions.create(stream=True, stream_options={"include_usage": True}, **options)
        except CallError as error:
            if error.is_about(r"stream\w*"):
                return None
            raise
        for chunk in chunks:
            usage = chunk.usage or usage
            for choice in chunk.choices[:1]:
                reason = choice.finish_reason or reason
                refused = refused or reason == "content_filter" or bool(choice.delta.refusal)
                if text := _text(choice.delta.content):
                    parts.append(text)
                    first = first or time.perf_counter() - started
        if not parts and reason is None:
            return None
        if reason is None:
            raise CallError("the stream broke off")
        return Reply("".join(parts), reason == "length", *_tokens(usage), refused=refused, first_token=first)


@contextmanager
def _as_call_errors() -> Iterator[None]:
    import openai

    try:
        yield
    except openai.APIStatusError as error:
        response = error.response
        try:
            cause = _cause(response.json()) or response.text
        except ValueError:
            cause = response.text
        # A spent quota comes as 429, like throttling, but waiting does not cure it.
        status = 403 if error.code == "insufficient_quota" else error.status_code
        message = f"status {error.status_code}: {cause}".rstrip(": ")
        raise CallError(message, status, response.headers.get("retry-after")) from None
    except openai.APIError as error:
        raise CallError(error.message) from None
    except (ValueError, AttributeError, TypeError, IndexError):
        raise CallError("the response is not a chat completion") from None


def _cause(body: object) -> str:
    """The words of an error's body. The client keeps only OpenAI's own layout, and services have many."""
    if isinstance(body, dict):
        body = [body.get(field) for field in _CAUSE_FIELDS]
    if isinstance(body, list):
        return ": ".join(dict.fromkeys(filter(None, map(_cause, body))))
    return body if isinstance(body, str) else ""


def _tokens(usage: Any) -> tuple[int, int]:
    """Read and written, or 0 where the server gives no count. xAI counts reasoning only in the total."""
    read, written, total = (getattr(usage, f"{name}_tokens", None) or 0 for name in ("prompt", "completion", "total"))
    return read, max(written, total - read) if read else written


def _reply(completion: Any, options: Sequence[str]) -> Reply:
    choice = completion.choices[0]
    text = _text(choice.message.content)
    return Reply(
        text,
        choice.finish_reason == "length",
        *_tokens(completion.usage),
        refused=choice.finish_reason == "content_filter" or bool(choice.message.refusal),
        probabilities=_probabilities(getattr(choice.logprobs, "content", None) or [], text, options),
    )


def _probabilities(tokens: Sequence[Any], text: str, options: Sequence[str]) -> tuple[float, ...] | None:
    """Each option's probability at the token with which `text` gives its answer."""
    answer = without_reasoning(text).text.rstrip()
    written = written_option(answer, options) if tokens and options else None
    if written is None:
        return None
    # Some servers list the tokens of reasoning that the text lacks, so the place is found from the end.
    listed = "".join(token.token for token in tokens)
    start = listed.rfind(answer[written.start :])
    if start < 0 or without_reasoning(listed[start:]).had_reasoning:
        return None
    token = tokens[bisect_right(list(accumulate(len(token.token) for token in tokens)), start)]
    by_option = {option.casefold(): 0.0 for option in options}
    for other in token.top_logprobs or ():
        if (option := other.token.strip(_AROUND_AN_OPTION).casefold()) in by_option:
            by_option[option] += math.exp(other.logprob)
    return tuple(by_option[option.casefold()] for option in options) if any(by_option.values()) else None


def _text(content: str | list[dict[str, Any]] | None) -> str:
    """A message's text. Some servers give a list of parts, with the reasoning as one of them."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""
