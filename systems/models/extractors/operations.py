"""Edits to a set of filters."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ....datasets import Filter
from ....datasets.filters import expand, grouped, squeezed

KINDS = ("add", "update", "remove")
ANY = "any"
"""No preference. Without this way out, a model that has started on a key must give it some value."""


class Operation(NamedTuple):
    op: str
    key: str
    value: tuple[str, ...] = ()
    """For `remove`, none means the whole key."""

    def written(self) -> dict[str, object]:
        value = self.value[0] if len(self.value) == 1 else self.value or ANY
        return {"op": self.op, "filter": {self.key: value}}


def apply(state: Sequence[Filter], operations: Iterable[Operation]) -> tuple[Filter, ...]:
    values = grouped(state)
    for op, key, given in operations:
        held = values.get(key, [])
        if op == "remove":
            gone = {squeezed(pair.value) for pair in expand({key: given})}
            values[key] = [value for value in held if gone and squeezed(value) not in gone]
        else:
            values[key] = [*held, *given] if op == "add" else list(given)
    return expand(values)


def difference(before: Sequence[Filter], after: Sequence[Filter]) -> list[Operation]:
    """The operations that turn `before` into `after`."""
    old, new = grouped(before), grouped(after)
    return [Operation("remove", key) for key in old if key not in new] + [
        Operation("update" if key in old else "add", key, tuple(values))
        for key, values in new.items()
        if set(values) != set(old.get(key, ()))
    ]
