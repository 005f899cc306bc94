"""Preferences as key-value filters, and the one normal form for labels and predictions."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

_NO_PREFERENCE = {"", "none", "notmentioned", "dontcare", "donotcare", "doesntcare", "doesnotcare"}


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


class FilterKey(NamedTuple):
    """Something that customers can filter by.

    Attributes:
        name: In lower case and without spaces.
        values: All that it can take. An open key, whose values cannot be listed, has none.
        meaning: The key in plain words, where its name is not.
    """

    name: str
    values: tuple[str, ...] = ()
    meaning: str = ""

    @property
    def open(self) -> bool:
        """Whether its values are free text."""
        return not self.values


class FilterSpace(NamedTuple):
    """The filters that a shop has.

    Attributes:
        domain: What customers look for, in the plural, such as "laptops".
        keys: What they can filter by.
    """

    domain: str = ""
    keys: tuple[FilterKey, ...] = ()


class Preferences(NamedTuple):
    """The label of `extract`.

    Attributes:
        filters: As they stand when the dialogue ends.
        states: As they stand after each of the customer's turns, or None if the dataset does not say.
    """

    filters: tuple[Filter, ...]
    states: tuple[tuple[Filter, ...], ...] | None = None


def squeezed(text: str) -> str:
    """In lower case and without white space: how keys are compared, and values for equality."""
    return "".join(text.lower().split())


def allowed_values(space: FilterSpace) -> dict[str, set[str]]:
    """Each key's values, `squeezed`. An open key has none."""
    return {key.name: {*map(squeezed, key.values)} for key in space.keys}


def expand(filters: Mapping[str, str | Iterable[str]]) -> tuple[Filter, ...]:
    """Distinct (key, value) pairs in lower case. `8GB|16GB` is two values; `dontcare` and the like are none."""
    pairs: dict[tuple[str, str], Filter] = {}
    for key, values in filters.items():
        for value in (values if isinstance(values, str) else "|".join(values)).split("|"):
            if "".join(filter(str.isalnum, value.lower())) not in _NO_PREFERENCE:
                pair = Filter(squeezed(key), " ".join(value.lower().split()))
                pairs.setdefault((pair.key, squeezed(value)), pair)
    return tuple(pairs.values())


def grouped(filters: Iterable[Filter]) -> dict[str, list[str]]:
    """The values by key."""
    groups: dict[str, list[str]] = {}
    for pair in filters:
        groups.setdefault(pair.key, []).append(pair.value)
    return groups
