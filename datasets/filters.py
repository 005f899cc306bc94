"""Preferences as key-value filters, and the keys that a shop has."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

KeyType = Literal["choice", "text", "name", "exact", "boolean", "number"]

YES_OR_NO = frozenset({"yes", "no", "true", "false"})
"""Values that a customer does not say: they name the key instead."""
_BLANK = re.compile(r"""[-\s\u2013\u2014_?!.,;:/"'()\[\]{}]*""")
"""What people put in place of a value. Other signs are values, as `$$` and `***` are."""
_NO_PREFERENCE = {"none", "notmentioned", "dontcare", "donotcare", "doesntcare", "doesnotcare"}


class Filter(NamedTuple):
    """One (key, value) pair: a customer's wish, or an item's attribute.

    Attributes:
        key: In lower case and without spaces.
        value: In lower case.
        spellings: In a label, other ways to write the value. Each is as right as `value`.
    """

    key: str
    value: str
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True)
class FilterKey:
    """Something that customers can filter by.

    Attributes:
        name: In lower case and without spaces.
        values: All that a `choice` can take. A `boolean` has `yes` and `no`. For another type they are only examples.
        meaning: The key in plain words, where its name is not.
        type: `choice` (the default with values); `text` (the default without), which forgives one slip in a long word;
            `name`, which is matched fuzzily; `exact` for text that forgives nothing; `boolean`; or `number` for a
            value or an interval such as `<=500` or `400-600`.
        unit: Of a number, such as `kg`. A value may have it, have another that converts to it, or have none.
        minimum: The lowest that a number can be, or None if there is no limit. With 0, `0-500` is the same as `<=500`.
            That default gives way to None if a label goes below 0.
        decimal: The decimal mark, `.` or `,`, of numbers that would have two readings without it, such as `1.200`.
        accepted_offers: Whether a value that the assistant offers counts once the customer accepts it, as the name of
            a hotel that they book does. The LLM extractors are told so. It has no part in scoring.
    """

    name: str
    values: tuple[str, ...] = ()
    meaning: str = ""
    type: KeyType | None = None
    unit: str = ""
    minimum: float | None = 0.0
    decimal: str = ""
    accepted_offers: bool = False

    def __post_init__(self) -> None:
        if not self.type:
            object.__setattr__(self, "type", "choice" if self.values else "text")
        if self.type == "boolean":
            object.__setattr__(self, "values", ("yes", "no"))
        if self.minimum is not None:  # 0 and 0.0 would give two fingerprints
            object.__setattr__(self, "minimum", float(self.minimum))

    @property
    def open(self) -> bool:
        """Whether its values cannot be listed."""
        return self.type not in ("choice", "boolean")

    @property
    def is_free_text(self) -> bool:
        """Whether it takes any text as a value."""
        return self.type in ("text", "name", "exact")

    @property
    def typing(self) -> dict[str, Any]:
        """The type, and what a `number` has besides. It is empty for a `choice` and a `text`."""
        if self.type == "number":
            return {"type": self.type, "unit": self.unit, "minimum": self.minimum, "decimal": self.decimal}
        return {} if self.type in ("choice", "text") else {"type": self.type}


class FilterSpace(NamedTuple):
    """The filters that a shop has.

    Attributes:
        domain: What customers look for, in the plural, such as "laptops".
        keys: What they can filter by.
    """

    domain: str = ""
    keys: tuple[FilterKey, ...] = ()

    @property
    def by_name(self) -> dict[str, FilterKey]:
        """The keys, by their names."""
        return {key.name: key for key in self.keys}

    @property
    def accepting_offers(self) -> list[str]:
        """The names of the keys for which an accepted offer counts."""
        return [key.name for key in self.keys if key.accepted_offers]


class Preferences(NamedTuple):
    """The label of `extract`.

    Attributes:
        filters: As they stand when the dialogue ends.
        states: As they stand after each of the customer's turns, or None if the dataset does not say. In a log, a
            turn that has no label of its own has None.
    """

    filters: tuple[Filter, ...]
    states: tuple[tuple[Filter, ...] | None, ...] | None = None


def squeezed(text: str) -> str:
    """The text in lower case and without white space: how keys are compared, and values for equality."""
    return "".join(text.lower().split())


def allowed_values(space: FilterSpace) -> dict[str, set[str]]:
    """Each key's values, `squeezed`. An open key has none."""
    return {key.name: set() if key.open else {*map(squeezed, key.values)} for key in space.keys}


def typings(space: FilterSpace) -> dict[str, dict[str, Any]]:
    """The `typing` of each key that has one."""
    return {key.name: key.typing for key in space.keys if key.typing}


def expand(filters: Mapping[str, str | Iterable[str]]) -> tuple[Filter, ...]:
    """Distinct (key, value) pairs in lower case. `8GB|16GB` is two values; `dontcare` and the like are none."""
    pairs: dict[tuple[str, str], Filter] = {}
    for key, values in filters.items():
        for value in (values if isinstance(values, str) else "|".join(values)).split("|"):
            if not _BLANK.fullmatch(value) and "".join(filter(str.isalnum, value.lower())) not in _NO_PREFERENCE:
                pair = Filter(squeezed(key), " ".join(value.lower().split()))
                pairs.setdefault((pair.key, squeezed(value)), pair)
    return tuple(pairs.values())


def grouped(filters: Iterable[Filter]) -> dict[str, list[str]]:
    """The values by key."""
    groups: dict[str, list[str]] = {}
    for pair in filters:
        groups.setdefault(pair.key, []).append(pair.value)
    return groups
