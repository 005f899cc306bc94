"""Reads a step of a trace: a span of OpenTelemetry's, a trace or an observation of Langfuse's, or a logged request."""

import re
from collections.abc import Mapping
from contextlib import suppress
from enum import IntEnum
from typing import Any, NamedTuple

from ..files.fields import MISSING, field_texts, parse_json, plain
from ..own.messages import Message, with_role_and_words
from ..own.parts import decoded
from .envelopes import attributes_of

CHAT_IDS = ("dialogue", "dialogue_id", "conversation_id", "conversation", "chat_id", "session_id", "thread_id")
"""What exports call a chat's id, in records that have an `id` of their own too."""
_SPAN_CHAT_IDS = ("gen_ai.conversation.id", "session.id", "langfuse.session.id")
_INPUTS, _OUTPUTS = ("input", "request", "messages"), ("output", "response", "choices")
_TIMES = ("timestamp", "start_time", "start_time_unix_nano", "time_unix_nano", "created_at", "created", "time")
_TRACE_FIELDS = ("trace_id", "id", "type", "parent_observation_id", "previous_response_id")
_USED = {plain(name) for name in (*CHAT_IDS, *_INPUTS, *_OUTPUTS, *_TIMES, *_TRACE_FIELDS)}
_MESSAGE_LISTS = ("messages", "input", "contents", "output")
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d+)\.(?:tool_calls\.(\d+)\.)?(\w+)")


class Kind(IntEnum):
    """Of a trace's steps that have a customer's words, only those of the lowest kind are read."""

    TOOL = 0
    MODEL = 1
    WHOLE_TRACE = 2
    OTHER = 3


class Step(NamedTuple):
    kind: Kind
    chat: str
    trace: str
    time: str
    input: list[Any]
    """Messages, as is `output`."""
    output: list[Any]
    fields: dict[str, Any]
    tools: Any = None
    """What may hold the definitions of the tools."""
    follows: str = ""
    """The trace that this one goes on from, by `previous_response_id`."""


def read_step(record: dict[str, Any]) -> Step | None:
    """None for a record that is a whole chat, or one message."""
    fields = {plain(name): value for name, value in record.items()}
    if "attributes" in fields and not {"traceid", "spanid", "context"}.isdisjoint(fields):
        return _span(record, fields)
    has_sides = not fields.keys().isdisjoint(("input", "request", *_OUTPUTS))
    is_message = Message.holds("speaker", with_role_and_words(record))
    return _observation(record, fields) if has_sides and ("traceid" in fields or not is_message) else None


def first_text(fields: Mapping[str, Any], *names: str) -> str:
    """The first of these fields that is filled. `fields` has `plain` names."""
    for name in names:
        value = fields.get(plain(name))
        text = "".join(field_texts(value.get("id") if isinstance(value, Mapping) else value))
        if text and text.lower() not in MISSING:
            return text
    return ""


def _observation(record: dict[str, Any], fields: dict[str, Any]) -> Step:
    given, answer = (_first_value(fields, names) for names in (_INPUTS, _OUTPUTS))
    kind = {"TOOL": Kind.TOOL, "GENERATION": Kind.MODEL}.get(first_text(fields, "type").upper())
    if kind is None:
        kind = Kind.OTHER if first_text(fields, "parent_observation_id") else Kind.WHOLE_TRACE
    input, output = _messages(given, "user"), _messages(answer, "assistant")
    if kind is Kind.TOOL:
        input, output = [], [_call_message(fields.get("name"), given)]
    elif kind is Kind.MODEL and isinstance(given, str) and not output:  # an embedding's text is no chat
        input = []
    # A logged request has its chat's id and the response's id within its two sides.
    sides = (side for side in (given, answer) if isinstance(side, Mapping))
    inner = {plain(name): value for side in sides for name, value in side.items()}
    return Step(
        kind,
        chat=first_text(fields, *CHAT_IDS) or first_text(inner, *CHAT_IDS),
        trace=first_text(fields, "trace_id")
        or first_text(inner if "response" in fields else {}, "id")
        or first_text(fields, "id"),
        time=first_text(fields, *_TIMES) or first_text(inner, *_TIMES),
        input=input,
        output=output,
        fields={name: decoded(value) for name, value in record.items() if plain(name) not in _USED},
        tools=[fields.get("tools"), inner.get("tools")],
        follows=first_text(inner | fields, "previous_response_id"),
    )


def _span(span: dict[str, Any], fields: dict[str, Any]) -> Step:
    """The messages are the attributes of the span, or of its event `gen_ai.client.inference.operation.details`."""
    attributes = dict(attributes_of(span))
    events = decoded(span.get("events"))
    for event in events if isinstance(events, list) else ():
        attributes |= attributes_of(event)
    input = _messages(decoded(attributes.pop("gen_ai.input.messages", None)), "user")
    output = _messages(decoded(attributes.pop("gen_ai.output.messages", None)), "assistant")
    numbered = _numbered_messages(attributes)
    operation = attributes.get("gen_ai.operation.name")
    kind = Kind.WHOLE_TRACE if operation in ("invoke_agent", "invoke_workflow") else Kind.MODEL
    if operation == "execute_tool" and "gen_ai.tool.call.arguments" in attributes:
        call = _call_message(attributes.get("gen_ai.tool.name"), attributes.pop("gen_ai.tool.call.arguments"))
        kind, input, output = Kind.TOOL, [], [call]
    elif operation not in ("embeddings", "execute_tool"):
        input, output = input or numbered["prompt"], output or numbered["completion"]
    context = span.get("context")
    return Step(
        kind,
        chat=first_text({plain(name): attributes.pop(name, None) for name in _SPAN_CHAT_IDS}, *_SPAN_CHAT_IDS),
        trace=first_text({"traceid": context.get("trace_id")} if isinstance(context, Mapping) else fields, "trace_id"),
        time=first_text(fields, *_TIMES),
        input=input,
        output=output,
        tools=attributes.pop("gen_ai.tool.definitions", None),
        fields=attributes,
    )


def _numbered_messages(attributes: dict[str, Any]) -> dict[str, list[Any]]:
    """Take out attributes such as `gen_ai.prompt.0.role`, which OpenLLMetry writes, and give their messages."""
    messages: dict[str, dict[int, dict[str, Any]]] = {"prompt": {}, "completion": {}}
    for found in list(filter(None, map(_NUMBERED.fullmatch, attributes))):
        side, number, call, field = found.groups()
        holder = messages[side].setdefault(int(number), {"role": "assistant", "content": "", "calls": {}})
        if call is not None:
            holder = holder["calls"].setdefault(call, {})
        holder[field] = attributes.pop(found[0])
    for message in (message for by_number in messages.values() for message in by_number.values()):
        message["tool_calls"] = list(message.pop("calls").values())
    return {side: [by_number[number] for number in sorted(by_number)] for side, by_number in messages.items()}


def _first_value(fields: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    """In Langfuse's tables a value is JSON in a text, even if it is a text itself."""
    value = next((fields[name] for name in names if fields.get(name)), None)
    if isinstance(value, str) and value.startswith('"') and value.endswith('"'):
        with suppress(ValueError):
            value = parse_json(value)
    return None if isinstance(value, str) and value.lower() in MISSING else decoded(value)


def _messages(side: Any, role: str) -> list[Any]:
    """The messages of a request or a response. A bare text, or a list of content parts, has this role."""
    if isinstance(side, Mapping):
        if Message.holds("speaker", with_role_and_words(side)):
            return [side]
        inner = (side[name] for name in (*_MESSAGE_LISTS, "choices", "candidates", "message") if side.get(name))
        return _messages(next(inner, None), role)
    if not isinstance(side, list):
        return [{"role": role, "content": side}] if isinstance(side, str | int | float) and side != "" else []
    if not side or not all(isinstance(part, Mapping) for part in side):
        return []
    if not Message.holds("speaker", side[0]) and isinstance(
        first := side[0].get("message", side[0].get("content")), Mapping
    ):
        return [first]  # the first of several choices or candidates
    if any(part.get("type") in ("text", "input_text") for part in side):
        return [{"role": role, "content": side}]
    return [part for part in side if Message.holds("speaker", with_role_and_words(part))]


def _call_message(name: object, arguments: object) -> dict[str, Any]:
    return {"role": "assistant", "content": "", "tool_calls": [{"name": name, "arguments": arguments}]}
