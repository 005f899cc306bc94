"""OpenAI's chat protocol: the request, and the one message that a reply or its stream of chunks holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from ....datasets.model import TaskName
from ....datasets.reasoning import without_reasoning
from .events import Event
from .pieces import Piece

PATH = "/chat/completions"
CONTENT, NO_CALL = "(content)", "(no call)"
"""The types of pieces that come from no tool call. That of a call is its tool's name.

A piece `NO_CALL` holds the names of the other tools that were called.
"""
_CUT_SHORT = ("length", "content_filter")


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _ToolCall(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    """A whole message, or one chunk's part of it."""

    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None
    function_call: _Function | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    index: int | None = 0
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None


@dataclass
class _Call:
    id: str | None
    name: str = ""
    arguments: list[str | dict[str, Any]] = field(default_factory=list)
    """The parts of its JSON. A few servers give an object instead."""


def request(default: Mapping[str, Any], model: str | None) -> dict[str, Any]:
    """Of the default request only its messages, since servers refuse fields that they do not know."""
    return {"messages": default["messages"], **({"model": model} if model else {})}


def is_completion(events: Sequence[Event]) -> bool:
    return any(map(_choices_in, events))


def pieces(events: Sequence[Event], task: TaskName, tool: str | None) -> list[Piece]:
    """The answer as one piece: for `extract` the arguments of the call of `tool`, and otherwise the text.

    Raises `ValueError` if the message holds no answer, or two.
    """
    try:
        choices = [_Choice.model_validate(choice) for event in events for choice in _choices_in(event)]
    except ValidationError:
        raise ValueError("the reply has `choices`, and is no chat completion") from None
    choices = [choice for choice in choices if not choice.index]
    messages = [choice.message for choice in choices if choice.message]
    parts = [choice.delta for choice in choices if choice.delta] or messages[-1:]
    text, calls = "".join(part.text for part in parts), _calls(parts)
    if refusal := "".join(part.refusal or "" for part in parts):
        raise ValueError(f"the service refused: {refusal}")
    if task != "extract":
        if all(part.content is None for part in parts) or (calls and not text):
            raise ValueError("the reply's message has no text")
        return [Piece(CONTENT, text)]
    if reason := next((choice.finish_reason for choice in choices if choice.finish_reason in _CUT_SHORT), None):
        raise ValueError(f"the reply was cut short, with the finish_reason {reason}")
    if chosen := [call for call in calls if tool in (None, call.name)]:
        return [Piece(call.name, _arguments(call)) for call in chosen]
    answer = without_reasoning(text).text.strip().removeprefix("```json").strip("`\n ")
    if not (answer or calls):
        raise ValueError("the reply's message has no tool call and no text")
    return [Piece(CONTENT, answer) if answer.startswith("{") else Piece(NO_CALL, [call.name for call in calls])]


def _choices_in(event: Event) -> list[Any]:
    choices = event.value.get("choices") if isinstance(event.value, dict) else None
    return choices if isinstance(choices, list) else []


def _calls(parts: Sequence[_Message]) -> list[_Call]:
    """A part goes on with the last call of its index, unless it has another id."""
    calls: list[_Call] = []
    latest: dict[int, _Call] = {}
    for part in parts:
        entries = part.tool_calls or ([_ToolCall(function=part.function_call)] if part.function_call else [])
        for place, entry in enumerate(entries):
            index = place if entry.index is None else entry.index
            if index not in latest or (entry.id and entry.id != latest[index].id):
                latest[index] = _Call(entry.id)
                calls.append(latest[index])
            latest[index].name = entry.function.name or latest[index].name
            if entry.function.arguments:
                latest[index].arguments.append(entry.function.arguments)
    return calls


def _arguments(call: _Call) -> str | dict[str, Any]:
    texts = [part for part in call.arguments if isinstance(part, str)]
    return "".join(texts) if texts else call.arguments[-1] if call.arguments else {}
