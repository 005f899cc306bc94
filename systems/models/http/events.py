"""Reads a reply's body: one JSON value, or a stream of server-sent events that each hold one."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from sseclient import SSEClient

from ...llm.backends.errors import CallError

UNNAMED = "message"
"""The type of an event that gives none."""
_END_OF_STREAM = re.compile(r"\[(?:DONE|END|EOS)\]")
_ERROR_LINE = re.compile(rb"(?:\A|[\r\n])(error:[^\r\n]*|event: ?error(?=\r?\n\r?\n|\r\r|\s*\Z))")
"""What the standard passes over, and some servers send: a field `error`, or an error event without data."""
_TYPE_FIELDS, _STATE_FIELDS = ("type", "event"), ("object", "status", "finish_reason")
_FAILURES = ("error", "failed", "failure", "exception")
"""The last words of the types that report one, as in `error`, `response.failed` and `stream_error`."""
_BAD_GATEWAY = 502
"""The status that a failure within a reply counts as. The call is tried again."""


class Event(NamedTuple):
    type: str
    value: Any


def read_json(body: bytes, status: int) -> list[Event]:
    """The body as a single event. Raises `CallError` if it is no JSON."""
    return [Event(UNNAMED, _json(body.decode("utf-8-sig", errors="replace"), status))]


def read_stream(body: bytes, status: int) -> list[Event]:
    """The stream's events. Raises `CallError` for one that reports an error, and for a broken or unfinished stream.

    If no event holds JSON, each one's data is read as `{"text": data}`. Otherwise a named event with plain words, such
    as a ping, holds no answer and is passed over.
    """
    sent = list(SSEClient(iter([body])).events())
    if failure := next((event.data for event in sent if _names_a_failure(event.event)), None):
        raise reported_failure(failure)
    if line := _ERROR_LINE.search(body):
        raise reported_failure(line[1].decode(errors="replace"))
    written = [Event(event.event, event.data) for event in takewhile(lambda event: not _is_the_end(event.data), sent)]
    if not any(_starts_as_json(data) for _, data in written):
        return [Event(event_type, {"text": data}) for event_type, data in written]
    events = list(_parsed(written, status))
    finishes = [
        choice["finish_reason"] for _, value in events for choice in _choices(value) if "finish_reason" in choice
    ]
    if finishes and not any(finishes) and len(written) == len(sent):
        raise reported_failure("it broke off before a finish_reason")
    return events


def _parsed(written: Sequence[Event], status: int) -> Iterator[Event]:
    for event_type, data in written:
        if not data.strip() or (event_type != UNNAMED and not _starts_as_json(data)):
            continue
        value = _json(data, status)
        if _is_a_failure(value):
            raise reported_failure(data)
        yield Event(_type_in(value) if event_type == UNNAMED else event_type, value)


def _is_the_end(data: str) -> bool:
    return bool(_END_OF_STREAM.fullmatch(data.strip()))


def _starts_as_json(data: str) -> bool:
    """Whether it starts as an object, a list of objects or texts, or a whole text in quotes does."""
    return bool(re.match(r'\s*(?:\{\s*["}]|\[\s*[{"]|"[^"]*"\s*$)', data))


def _type_in(value: Any) -> str:
    """Many services give an event's type in its JSON. An echo of the customer's message has the type `user`."""
    if not isinstance(value, dict):
        return UNNAMED
    if value.get("role") == "user":
        return "user"
    return next((value[name] for name in _TYPE_FIELDS if isinstance(value.get(name), str)), UNNAMED)


def _is_a_failure(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    names = [part.get(name) for part in (value, *_choices(value)) for name in (*_TYPE_FIELDS, *_STATE_FIELDS)]
    has_error = error_in(value) or error_in(value.get("data"))
    return bool(has_error) or value.get("success") is False or any(map(_names_a_failure, names))


def _choices(value: Any) -> list[dict[str, Any]]:
    """The `choices` of a chunk in OpenAI's layout."""
    choices = value.get("choices") if isinstance(value, dict) else None
    return [choice for choice in choices if isinstance(choice, dict)] if isinstance(choices, list) else []


def error_in(value: Any) -> Any:
    """What a reply or an event has in a field such as `error`."""
    fields = value if isinstance(value, dict) else {}
    return fields.get("error") or fields.get("errors") or fields.get("error_message")


def reported_failure(message: object) -> CallError:
    return CallError(f"the reply reports an error: {message}", _BAD_GATEWAY)


def _names_a_failure(event_type: object) -> bool:
    return isinstance(event_type, str) and event_type.lower().endswith(_FAILURES)


def _json(text: str, status: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise CallError(f"the reply is not JSON: {text}", status) from None
