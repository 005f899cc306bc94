"""Finds the filters among the arguments of a search tool's call, for logged calls and a service's alike."""

from collections.abc import Iterator, Mapping
from typing import Any

import jmespath

from ..core.errors import listed


class ArgumentMapping:
    def __init__(self, expression: str | None) -> None:
        """Without a JMESPath expression, the filters are the object `filters`, or else all the arguments."""
        self.expression = None if expression is None else jmespath.compile(expression)
        self._seen: set[str] = set()

    def filters(self, arguments: Mapping[str, Any]) -> Any:
        if self.expression is None:
            return arguments["filters"] if isinstance(arguments.get("filters"), dict) else arguments
        self._seen.update(list(_names_in(arguments)))
        return self.expression.search(arguments)

    @property
    def notes(self) -> Iterator[str]:
        """A misspelt name finds nothing, and so would drop its filter without a word."""
        named = set(_fields_of(self.expression.parsed)) if self.expression else set()
        if self._seen and (missing := named - self._seen):
            others = f" The calls also have {listed(sorted(self._seen - named))}." if self._seen - named else ""
            yield f"The mapping of arguments names {listed(sorted(missing))}, which no call has.{others}"


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from value
    for inner in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _names_in(inner)


def _fields_of(node: Any) -> Iterator[str]:
    """The names that a parsed expression looks up. The children of a slice are numbers."""
    if isinstance(node, Mapping):
        if node["type"] == "field":
            yield node["value"]
        for child in node["children"]:
            yield from _fields_of(child)
