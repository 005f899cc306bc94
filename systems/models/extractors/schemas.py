"""The JSON schemas of the extractors' replies, from the filter space.

Filters are a list of objects with one key each, as in `[{"os": "linux"}, {"ram": "8gb"}]`. A grammar holds the keys of
one object to a fixed order. A small model must then decide on each key before it has written the one that it has in
mind, and fills many in that nobody asked for. In a list they come in any order. Nothing is optional, which OpenAI's
strict mode would refuse.
"""

from collections.abc import Collection, Mapping
from typing import Any

from ....datasets import FilterKey, FilterSpace
from .operations import ANY, KINDS

Schema = dict[str, Any]


def filters(space: FilterSpace, only: Collection[str] | None = None) -> Schema:
    """`{"filters": [...]}`, with any of the keys, or `only` those."""
    keys = [key for key in space.keys if only is None or key.name in only] or space.keys
    return _object({"filters": _list(_filter(keys), len(keys))})


def keys(space: FilterSpace) -> Schema:
    """`{"keys": [...]}`."""
    return _object({"keys": _list(_one_of([key.name for key in space.keys]), len(space.keys))})


def operations(space: FilterSpace) -> Schema:
    """`{"operations": [{"op": "add", "filter": {"os": "linux"}}]}`."""
    operation = _object({"op": _one_of(list(KINDS)), "filter": _filter(space.keys)})
    return _object({"operations": _list(operation, 2 * len(space.keys))})


def with_reasoning(answer: Schema) -> Schema:
    """The answer's object, with `reasoning` before the rest."""
    return _object({"reasoning": {"type": "string"}, **answer["properties"]})


def _filter(keys: Collection[FilterKey]) -> Schema:
    return {"anyOf": [_object({key.name: _values(key)}) for key in keys]}


def _values(key: FilterKey) -> Schema:
    """One value, or a list of several."""
    if key.open:
        return {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
    listed = list(key.values)
    return {"anyOf": [_one_of(list(dict.fromkeys([*listed, ANY]))), _list(_one_of(listed), len(listed))]}


def _one_of(texts: list[str]) -> Schema:
    return {"type": "string", "enum": texts}


def _list(items: Schema, longest: int) -> Schema:
    return {"type": "array", "items": items, "maxItems": longest}


def _object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "required": [*properties], "additionalProperties": False}
