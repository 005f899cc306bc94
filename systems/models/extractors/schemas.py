"""The JSON schemas of the extractors' replies, from the filter space.

Filters are a list of objects with one key each, as in `[{"os": "linux"}, {"ram": "8gb"}]`. A grammar holds the keys of
one object to a fixed order. A small model must then decide on each key before it has written the one that it has in
mind, and fills many in that nobody asked for. In a list they come in any order. Nothing is optional, which OpenAI's
strict mode would refuse.
"""

from collections.abc import Collection, Mapping
from typing import Any

from ....datasets import FilterKey, FilterSpace
from ....datasets.values import EXCLUDES
from .operations import ANY, KINDS

Schema = dict[str, Any]

_NUMBER = r"-?[0-9]{1,12}(\.[0-9]{1,6})?"
_INTERVAL = rf"(<=|>=|<|>)?{_NUMBER}|{_NUMBER}(-|\.\.){_NUMBER}|>=?{_NUMBER} <=?{_NUMBER}"


class Schemas:
    def __init__(self, space: FilterSpace, *, exclusions: bool) -> None:
        """With `exclusions`, each value may also be ruled out, as in `!linux`."""
        self._keys, self._exclusions = space.keys, exclusions

    def filters(self, only: Collection[str] | None = None) -> Schema:
        """`{"filters": [...]}`, with any of the keys, or `only` those."""
        keys = [key for key in self._keys if only is None or key.name in only] or self._keys
        return _object({"filters": _list(self._filter(keys), len(keys))})

    def keys(self) -> Schema:
        """`{"keys": [...]}`."""
        return _object({"keys": _list(_one_of([key.name for key in self._keys]), len(self._keys))})

    def operations(self) -> Schema:
        """`{"operations": [{"op": "add", "filter": {"os": "linux"}}]}`."""
        operation = _object({"op": _one_of(list(KINDS)), "filter": self._filter(self._keys)})
        return _object({"operations": _list(operation, 2 * len(self._keys))})

    def _filter(self, keys: Collection[FilterKey]) -> Schema:
        return {"anyOf": [_object({key.name: self._values(key)}) for key in keys]}

    def _values(self, key: FilterKey) -> Schema:
        """One value or, for any type but `boolean`, a list of several."""
        if key.type == "boolean":
            return _one_of([*key.values, ANY])
        if key.open:
            pattern = {"pattern": f"^({ANY}|{EXCLUDES}?({_INTERVAL}))$"} if key.type == "number" else {}
            value = {"type": "string", **pattern}
            return {"anyOf": [value, {"type": "array", "items": value}]}
        listed = [*key.values, *(EXCLUDES + value for value in key.values if self._exclusions)]
        return {"anyOf": [_one_of(list(dict.fromkeys([*listed, ANY]))), _list(_one_of(listed), len(key.values))]}


def with_reasoning(answer: Schema) -> Schema:
    """The answer's object, with `reasoning` before the rest."""
    return _object({"reasoning": {"type": "string"}, **answer["properties"]})


def _one_of(texts: list[str]) -> Schema:
    return {"type": "string", "enum": texts}


def _list(items: Schema, longest: int) -> Schema:
    return {"type": "array", "items": items, "maxItems": longest}


def _object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "required": [*properties], "additionalProperties": False}
