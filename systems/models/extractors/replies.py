"""Reads what a model wrote. Each reader returns None for a reply that it cannot read."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import json_repair

from ....datasets import Filter, FilterKey, FilterSpace
from ....datasets.filters import expand, squeezed
from ....datasets.reasoning import without_reasoning
from .operations import KINDS, Operation

_FENCE = re.compile(r"```\w*\s*(.*?)```", re.DOTALL)


def text(reply: str, tag: str = "response") -> str | None:
    """What the last `tag` holds or, without one, the whole reply less its reasoning, which must have ended."""
    body, _, open_mark = without_reasoning(reply)
    if open_mark:
        return None
    tagged = re.findall(rf"<{tag}>(.*?)(?:</{tag}>|$)", body, re.DOTALL | re.IGNORECASE)
    inner = next((part for part in reversed(tagged) if part.strip()), "") if tagged else body
    return html.unescape(re.sub(f"(?i)</{tag}>", "", inner)).strip() or None


def filters(reply: str, space: FilterSpace) -> tuple[Filter, ...] | None:
    found = next((value for value in _candidates(reply) if isinstance(value, dict)), None)
    if found is None:
        return None
    if len(found) == 1 and isinstance(inner := next(iter(found.values())), dict) and not _key(space, next(iter(found))):
        found = inner  # a wrapper, such as {"filters": {...}}
    return expand({str(key): _values(value, _key(space, key)) for key, value in found.items()})


def keys(reply: str) -> list[str] | None:
    """A list of names, alone or as the only entry of an object; or an object's own keys."""
    for found in _candidates(reply):
        if isinstance(found, dict):
            found = found["keys"] if list(found) == ["keys"] else list(found)
        if isinstance(found, list) and all(isinstance(name, str) for name in found):
            return list(dict.fromkeys(map(squeezed, found)))
    return None


def operations(reply: str, space: FilterSpace) -> list[Operation] | None:
    for found in _candidates(reply):
        if isinstance(found, dict):
            found = found.get("operations", [found] if found else [])
        if isinstance(found, list) and all(map(_is_operation, found)):
            return [
                Operation(
                    step["op"].lower(),
                    squeezed(step["key"]),
                    tuple(_values(step.get("value", step.get("values")), _key(space, step["key"]))),
                )
                for step in found
            ]
    return None


def _is_operation(step: object) -> bool:
    return isinstance(step, dict) and str(step.get("op")).lower() in KINDS and isinstance(step.get("key"), str)


def _candidates(reply: str) -> Iterator[Any]:
    """The JSON values in a reply, the likeliest answer first: a model that thinks aloud answers last."""
    with suppress(ValueError, RecursionError):  # inside valid JSON, a tag or a fence is only text
        reply = json.dumps(json.loads(reply)).replace("<", "\\u003c").replace("`", "\\u0060")
    body = text(reply) or ""
    for part in [*reversed(_FENCE.findall(body)), body]:
        try:
            found = json_repair.loads(part)
        except (ValueError, RecursionError):
            continue
        if isinstance(found, dict) and found.keys() == {"reasoning", "answer"}:
            yield found["answer"]
            continue
        # The library makes an empty value of a stray bracket. Only one that was written counts.
        if found or re.search(r"\{\s*\}|\[\s*\]", part):
            yield found
        if isinstance(found, list):  # several values in one text come back as a list
            yield from (value for value in reversed(found) if isinstance(value, dict | list))


def _key(space: FilterSpace, name: object) -> FilterKey | None:
    return next((key for key in space.keys if key.name == squeezed(str(name))), None)


def _values(value: object, key: FilterKey | None) -> list[str]:
    if isinstance(value, list):
        return [each for part in value for each in _values(part, key)]
    if isinstance(value, bool):
        if key and "true" in key.values:
            return [json.dumps(value)]
        return ["yes" if value else "no"]
    if isinstance(value, float) and value.is_integer():
        return [str(int(value))]
    return [] if value is None else [value if isinstance(value, str) else json.dumps(value)]
