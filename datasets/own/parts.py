"""What a logged message holds, in the layouts of OpenAI, Anthropic, Gemini, LangChain and OpenTelemetry.

That is its words, and its calls of tools. Reasoning, pictures and the results of tools are neither.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ..files.fields import MISSING, parse_json, plain

_CALL_FIELDS = ("toolcalls", "functioncall")
_CALL_TYPES = ("tool_use", "tool_call", "tool-call", "function_call", "mcp_call", "mcp_tool_use", "server_tool_use")
_CALL_WRAPPERS = ("function", "functionCall", "function_call", "toolUse")
_RESULT_WRAPPERS = ("functionResponse", "function_response", "toolResult")
_ARGUMENTS = ("arguments", "input", "args", "toolarguments", "toolargs", "toolinput")
_TOOL_NAMES = ("toolname", "tool", "functionname", "name")
_UNSEEN_WORDS = ("tool", "call", "reasoning", "thinking", "mcp_", "item_reference", "compaction")
"""A part or an item whose `type` has one of these is not shown to the customer."""


class ToolCall(NamedTuple):
    name: str
    arguments: Mapping[str, Any] | None
    """None if they are no JSON object, as when the model was cut off."""


def decoded(value: Any) -> Any:
    """The object or list that a text holds as JSON, as a cell or an attribute does. Any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return parse_json(value)
    return value


def is_unseen(part: object) -> bool:
    """Whether a part of a message, or an item of OpenAI's Responses, is reasoning or belongs to a tool."""
    if not isinstance(part, Mapping):
        return False
    kind = str(part.get("type"))
    is_wrapped = any(part.get(name) for name in (*_CALL_WRAPPERS, *_RESULT_WRAPPERS))
    return is_wrapped or part.get("thought") is True or any(word in kind for word in _UNSEEN_WORDS)


def joined_parts(content: object) -> object:
    """The joined texts of a list of content parts. A picture or a file has none."""
    parts = [content] if isinstance(content, Mapping) and "type" in content else content
    if not isinstance(parts, list) or not all(isinstance(part, str | Mapping) for part in parts):
        return content
    texts = [part if isinstance(part, str) else _words(part) for part in parts if not is_unseen(part)]
    return " ".join(text for text in texts if isinstance(text, str))


def has_call_field(message: Mapping[str, Any]) -> bool:
    return any(plain(name) in _CALL_FIELDS and _is_filled(value) for name, value in message.items())


def tool_calls(message: Mapping[str, Any], content: object) -> list[ToolCall]:
    """The calls in a message's `content` and beside it. An item, or a table's row, may itself be one."""
    calls = [_call(part) for part in (content if isinstance(content, list) else ()) if _is_call(part)]
    calls += map(_call, _listed_calls(message))
    has_arguments = any(plain(name) in _ARGUMENTS and _is_filled(value) for name, value in message.items())
    if not calls and has_arguments and (own := _call(message)).name:
        return [own]
    return calls


def without_calls(message: Mapping[str, Any]) -> dict[str, Any]:
    """The message, without the fields that hold a call or its parts."""
    of_calls = (*_CALL_FIELDS, *_ARGUMENTS, *_TOOL_NAMES)
    return {name: value for name, value in message.items() if plain(name) not in of_calls}


def _words(part: Mapping[str, Any]) -> object:
    return part.get("text") or part.get("refusal") or (part.get("content") if part.get("type") == "text" else None)


def _is_filled(value: object) -> bool:
    return value not in (None, "", [], "[]") and not (isinstance(value, str) and value.lower() in MISSING)


def _is_call(part: object) -> bool:
    return isinstance(part, Mapping) and (part.get("type") in _CALL_TYPES or any(map(part.get, _CALL_WRAPPERS)))


def _listed_calls(message: Mapping[str, Any]) -> Iterator[Any]:
    for name, value in message.items():
        if plain(name) in _CALL_FIELDS and _is_filled(value):
            calls = decoded(value)
            yield from map(decoded, calls) if isinstance(calls, list) else [calls]


def _call(given: object) -> ToolCall:
    if not isinstance(given, Mapping):
        return ToolCall("", None)
    inner = next((given[name] for name in _CALL_WRAPPERS if isinstance(given.get(name), Mapping)), given)
    fields = {plain(name): value for name, value in inner.items() if _is_filled(value)}
    name = next((fields[field] for field in _TOOL_NAMES if field in fields), "")
    arguments = decoded(next((fields[field] for field in _ARGUMENTS if field in fields), None))
    return ToolCall(str(name), arguments if isinstance(arguments, Mapping) else None)
