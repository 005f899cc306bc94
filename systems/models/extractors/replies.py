"""Reads what a model wrote. Each reader returns None for a reply that it cannot read."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import json_repair

from ....datasets import Filter, FilterKey, FilterSpace
from ....datasets.files.fields import value_texts
from ....datasets.filters import expand, squeezed
from ....datasets.reasoning import without_reasoning
from .operations import ANY, KINDS, Operation

_FENCE = re.compile(r"```\w*\s*(.*?)```", re.DOTALL)


def text(reply: str) -> str | None:
    """What the last `<response>` holds or, without one, the whole reply less its reasoning, which must have ended."""
    body, _, open_mark = without_reasoning(reply)
    if open_mark:
        return None
    tagged = re.findall(r"<response>(.*?)(?:</response>|$)", body, re.DOTALL | re.IGNORECASE)
    inner = next((part for part in reversed(tagged) if part.strip()), "") if tagged else body
    return html.unescape(re.sub("(?i)</response>", "", inner)).strip() or None


def filters(reply: str, space: FilterSpace) -> tuple[Filter, ...] | None:
    """The filters in an object of keys and values, or a list of such, alone or inside `{"filters": ...}`."""
    for parsed in _candidates(reply):
        objects = _objects(_unwrapped(parsed, space))
        if objects is not None:
            by_key: dict[str, list[str]] = {}
            for key, value in (pair for entry in objects for pair in entry.items()):
                by_key.setdefault(str(key), []).extend(_values(value, _key(space, key)))
            return expand(by_key)
    return None


def _unwrapped(parsed: Any, space: FilterSpace) -> Any:
    """What an object holds under its only name, if that is no key but a wrapper such as `filters`."""
    if not isinstance(parsed, dict) or len(parsed) != 1:
        return parsed
    ((name, inner),) = parsed.items()
    return inner if not _key(space, name) and _objects(inner) is not None else parsed


def _objects(value: object) -> list[dict[str, Any]] | None:
    """An object, or a list of objects, as a list."""
    listed: list[Any] = value if isinstance(value, list) else [value]
    return listed if all(isinstance(entry, dict) for entry in listed) else None


def keys(reply: str) -> list[str] | None:
    """A list of names, alone or as the only entry of an object; or an object's own keys."""
    for parsed in _candidates(reply):
        if isinstance(parsed, dict):
            parsed = parsed["keys"] if list(parsed) == ["keys"] else list(parsed)
        if isinstance(parsed, list) and all(isinstance(name, str) for name in parsed):
            return list(dict.fromkeys(map(squeezed, parsed)))
    return None


def operations(reply: str, space: FilterSpace) -> list[Operation] | None:
    for parsed in _candidates(reply):
        if isinstance(parsed, dict):
            parsed = parsed.get("operations", [parsed] if parsed else [])
        if isinstance(parsed, list) and all(map(_is_operation, parsed)):
            return [
                Operation(step["op"].lower(), squeezed(key), tuple(_values(value, _key(space, key))))
                for step in parsed
                for key, value in _edited(step).items()
            ]
    return None


def _is_operation(step: object) -> bool:
    return isinstance(step, dict) and str(step.get("op")).lower() in KINDS and bool(_edited(step))


def _edited(step: dict[str, Any]) -> dict[str, Any]:
    """An operation's `filter`, or else its `key` and `value`."""
    if isinstance(step.get("filter"), dict):
        return dict(step["filter"])
    return {step["key"]: step.get("value", step.get("values"))} if isinstance(step.get("key"), str) else {}


def _candidates(reply: str) -> Iterator[Any]:
    """The JSON values in a reply, the likeliest answer first: a model that thinks aloud answers last."""
    with suppress(ValueError, RecursionError):  # inside valid JSON, a tag or a fence is only text
        reply = json.dumps(json.loads(reply)).replace("<", "\\u003c").replace("`", "\\u0060")
    body = text(reply) or ""
    for part in [*reversed(_FENCE.findall(body)), body]:
        try:
            parsed = json_repair.loads(part)
        except (ValueError, RecursionError):
            continue
        if isinstance(parsed, dict) and len(parsed) > 1 and isinstance(parsed.get("reasoning"), str):
            del parsed["reasoning"]
        # The library makes an empty value of a stray bracket. Only one that was written counts.
        is_several = isinstance(parsed, list) and "[" not in part.partition("{")[0]
        if not is_several and (parsed or re.search(r"\{\s*\}|\[\s*\]", part)):
            yield parsed
        if isinstance(parsed, list):  # several values in one text come back as a list
            yield from (value for value in reversed(parsed) if isinstance(value, dict | list))


def _key(space: FilterSpace, name: object) -> FilterKey | None:
    return space.by_name.get(squeezed(str(name)))


def _values(value: object, key: FilterKey | None) -> list[str]:
    if isinstance(value, list):
        return [written for part in value for written in _values(part, key)]
    if isinstance(value, str) and value.strip().lower() == ANY and not (key and ANY in key.values):
        return []
    try:
        return [text for text in value_texts(value) if text]
    except ValueError:  # an object that is no bound counts as a wrong value
        return [json.dumps(value)]
