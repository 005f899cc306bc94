"""Puts a JSON schema in forms that services take, and checks that a reply has kept to it."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ....datasets.reasoning import without_reasoning

_MOST_ENUM_VALUES = 1000
"""The most enum values in one schema. This limit and the next two are those of OpenAI's strict mode."""
_LONG_ENUM = 250
"""From this many values on, an enum's characters are limited too."""
_NOT_IN_AN_ENUM = re.compile(r'["\x00-\x1f]')
_REGEX_SYNTAX = re.compile(r"[\\^$.|?*+()[\]{}]")


@cache
def forms(schema: str) -> tuple[str | None, ...]:
    """What to send, best first. Enums that a service may refuse become patterns, and then free text. None is last."""
    return (
        *dict.fromkeys([schema, _within_limits(schema, patterns=True), _within_limits(schema, patterns=False)]),
        None,
    )


def without_list_limits(schema: str) -> Any:
    """The schema as a JSON value, with no limits on the lengths of lists."""
    root = json.loads(schema)
    for part in _parts(root):
        if part.get("type") == "array":
            part.pop("maxItems", None)
            if part.get("minItems", 0) > 1:  # Bedrock takes 0 and 1
                del part["minItems"]
    return root


def follows(reply: str, schema: str) -> bool:
    """Whether the reply, less its reasoning, is one JSON value that the schema allows."""
    try:
        return bool(_validator(schema).is_valid(json.loads(without_reasoning(reply).text)))
    except (ValueError, RecursionError):
        return False


def _within_limits(schema: str, *, patterns: bool) -> str:
    """The shortest enums stay, as far as there is room for them."""
    root, room, is_changed = json.loads(schema), _MOST_ENUM_VALUES, False
    enums = [part for part in _parts(root) if part.get("type") == "string" and "enum" in part]
    for part in sorted(enums, key=lambda part: len(part["enum"])):
        values = part["enum"]
        if len(values) <= min(room, _LONG_ENUM) and not any(map(_NOT_IN_AN_ENUM.search, values)):
            room -= len(values)
            continue
        del part["enum"]
        is_changed = True
        if patterns:
            part["pattern"] = f"^({'|'.join(map(_as_regex, values))})$"
    return json.dumps(root) if is_changed else schema


def _as_regex(text: str) -> str:
    """`re.escape` also escapes spaces and hyphens, which JSON Schema's dialect does not allow."""
    return _NOT_IN_AN_ENUM.sub(lambda sign: f"\\x{ord(sign[0]):02x}", _REGEX_SYNTAX.sub(r"\\\g<0>", text))


def _parts(value: Any) -> Iterator[dict[str, Any]]:
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from _parts(part)


@cache
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads(schema))
