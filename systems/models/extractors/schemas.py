"""The JSON schemas of the extractors' replies, from the filter space.

Filters are a list of objects with one key each, as in `[{"os": "linux"}, {"ram": "8gb"}]`. A grammar holds the keys of
one object to a fixed order. A small model must then decide on each key before it has written the one that it has in
mind, and fills many in that nobody asked for. In a list they come in any order. Nothing is optional, which OpenAI's
strict mode would refuse.
"""

from collections.abc import Collection

from ....datasets import FilterKey, FilterSpace
from ....datasets.values import EXCLUDES
from ...llm.structure import Schema, choice_of, object_schema
from .operations import ANY, KINDS

_NUMBER = r"-?[0-9]{1,12}(\.[0-9]{1,6})?"
_INTERVAL = rf"(<=|>=|<|>)?{_NUMBER}|{_NUMBER}(-|\.\.){_NUMBER}|>=?{_NUMBER} <=?{_NUMBER}"


class Schemas:
    def __init__(self, space: FilterSpace, *, exclusions: bool) -> None:
        """With `exclusions`, each value may also be ruled out, as in `!linux`."""
        self._keys, self._exclusions = space.keys, exclusions

    def filters(self, only: Collection[str] | None = None) -> Schema:
        """`{"filters": [...]}`, with any of the keys, or `only` those."""
        keys = [key for key in self._keys if only is None or key.name in only] or self._keys
        return object_schema({"filters": _list(self._filter(keys), len(keys))})

    def keys(self) -> Schema:
        """`{"keys": [...]}`."""
        return object_schema({"keys": _list(choice_of([key.name for key in self._keys]), len(self._keys))})

    def operations(self) -> Schema:
        """`{"operations": [{"op": "add", "filter": {"os": "linux"}}]}`."""
        operation = object_schema({"op": choice_of(KINDS), "filter": self._filter(self._keys)})
        return object_schema({"operations": _list(operation, 2 * len(self._keys))})

    def _filter(self, keys: Collection[FilterKey]) -> Schema:
        return {"anyOf": [object_schema({key.name: self._values(key)}) for key in keys]}

    def _values(self, key: FilterKey) -> Schema:
        """One value or, for any type but `boolean`, a list of several."""
        if key.type == "boolean":
            return choice_of([*key.values, ANY])
        if key.open:
            pattern = {"pattern": f"^({ANY}|{EXCLUDES}?({_INTERVAL}))$"} if key.type == "number" else {}
            value = {"type": "string", **pattern}
            return {"anyOf": [value, {"type": "array", "items": value}]}
        listed = [*key.values, *(EXCLUDES + value for value in key.values if self._exclusions)]
        return {"anyOf": [choice_of(dict.fromkeys([*listed, ANY])), _list(choice_of(listed), len(key.values))]}


def with_reasoning(answer: Schema) -> Schema:
    """The answer's object, with `reasoning` before the rest."""
    return object_schema({"reasoning": {"type": "string"}, **answer["properties"]})


def _list(items: Schema, longest: int) -> Schema:
    return {"type": "array", "items": items, "maxItems": longest}
