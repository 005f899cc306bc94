"""The JSON schemas of the extractors' replies, from the filter space.

Each is an object, since services want one. Every key may be null, so a service that makes all properties required
can leave a key empty too.
"""

from collections.abc import Collection, Mapping
from typing import Any

from ....datasets import FilterKey, FilterSpace
from .operations import KINDS

Schema = dict[str, Any]


def filters(space: FilterSpace, only: Collection[str] | None = None) -> Schema:
    """An object from keys to a value, or several. With `only`, it has each of those keys and no other."""
    keys = [key for key in space.keys if only is None or key.name in only]
    return _object({key.name: _values(key) for key in keys}, required=only is not None)


def keys(space: FilterSpace) -> Schema:
    """`{"keys": [...]}`."""
    names = [key.name for key in space.keys]
    return _object({"keys": {"type": "array", "items": _one_of(names), "maxItems": len(names)}})


def operations(space: FilterSpace) -> Schema:
    """`{"operations": [{"op": ..., "key": ..., "value": ...}]}`, where each value is one that its key can have."""
    kinds = [
        _object({"op": _one_of(list(KINDS)), "key": _one_of([key.name]), "value": _values(key)}) for key in space.keys
    ]
    return _object({"operations": {"type": "array", "items": {"anyOf": kinds}, "maxItems": 2 * len(kinds)}})


def with_reasoning(answer: Schema) -> Schema:
    """`{"reasoning": ..., "answer": ...}`."""
    return _object({"reasoning": {"type": "string"}, "answer": answer})


def _values(key: FilterKey) -> Schema:
    value = {"type": "string"} if key.open else _one_of(list(key.values))
    several = {"type": "array", "items": value} | ({} if key.open else {"maxItems": len(key.values)})
    return {"anyOf": [value, several, {"type": "null"}]}


def _one_of(texts: list[str]) -> Schema:
    return {"type": "string", "enum": texts}


def _object(properties: Mapping[str, Schema], *, required: bool = True) -> Schema:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties) if required else [],
        "additionalProperties": False,
    }
