"""Reads a reply's body: one JSON value, or a stream of server-sent events that each hold one."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from sseclient import SSEClient

from ...llm.backends.errors import CallError

UNNAMED = "message"
"""The type of an event that gives none."""
_END_OF_STREAM = "[DONE]"
_FAILURES = ("error", "failed", "failure", "exception")
"""The last words of the types that report one, as in `error`, `response.failed` and `stream_error`."""
_BAD_GATEWAY = 502
"""The status that a failure within a reply counts as. The call is tried again."""


class Event(NamedTuple):
    type: str
    value: Any


def read_json(body: bytes, status: int) -> list[Event]:
    """Raises `CallError` if the body is no JSON."""
    return [Event(UNNAMED, _json(body.decode("utf-8-sig", errors="replace"), status))]


def read_stream(body: bytes, status: int) -> Iterator[Event]:
    """Raises `CallError` for an event that reports an error, or whose data is broken.

    A named event with plain words, such as a ping, holds no answer and is passed over.
    """
    for event in SSEClient(iter([body])).events():
        data = event.data.strip()
        if _names_a_failure(event.event):
            raise reported_failure(data)
        if data == _END_OF_STREAM:
            return
        if not data or (event.event != UNNAMED and not data.startswith(("{", "[", '"'))):
            continue
        value = _json(data, status)
        if isinstance(value, dict) and (error_in(value) or _names_a_failure(value.get("type"))):
            raise reported_failure(data)
        yield Event(event.event, value)


def error_in(value: Any) -> Any:
    """What a reply or an event has in its field `error`, or in GraphQL's `errors`."""
    return value.get("error") or value.get("errors") if isinstance(value, dict) else None


def reported_failure(said: object) -> CallError:
    return CallError(f"the reply reports an error: {said}", _BAD_GATEWAY)


def _names_a_failure(event_type: object) -> bool:
    return isinstance(event_type, str) and event_type.lower().endswith(_FAILURES)


def _json(text: str, status: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise CallError(f"the reply is not JSON: {text}", status) from None
