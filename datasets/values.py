"""What a filter's value means for its key: an exclusion, an interval, or one of a choice."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from .common.errors import InputError, unknown
from .files.fields import as_known
from .filters import Filter, FilterKey, FilterSpace, squeezed
from .intervals import parse_interval

EXCLUDES = "!"
_EXCLUSION = re.compile(r"(?:!=?|≠|not\s)\s*(?=\S)")
_IN_WORDS = {"<=": "at most ", ">=": "at least ", "<": "under ", ">": "over ", "..": " to "}


class Value(NamedTuple):
    excluded: bool
    text: str
    """An interval is in its one normal form."""

    def __str__(self) -> str:
        return EXCLUDES + self.text if self.excluded else self.text


def read_value(value: str, key: FilterKey | None = None) -> Value:
    """`value` is in lower case. One that a choice lists is taken as it stands, even if it starts with `not`."""
    mark = _EXCLUSION.match(value)
    if mark and key and value in key.values:
        mark = None
    text = value[mark.end() :] if mark else value
    if key and key.type == "number":
        text = _normal_interval(text, key.unit, key.minimum) or text
    return Value(bool(mark), text)


def normal_filters(filters: Iterable[Filter], keys: Mapping[str, FilterKey]) -> tuple[Filter, ...]:
    """With each exclusion and interval in its normal form, and given once."""
    found: dict[tuple[str, str], Filter] = {}
    for pair in filters:
        value = str(read_value(pair.value, keys.get(pair.key)))
        found.setdefault((pair.key, squeezed(value)), pair if value == pair.value else pair._replace(value=value))
    return tuple(found.values())


def is_allowed(value: str, key: FilterKey) -> bool:
    """Whether the value, or what it excludes, is one that the key can have."""
    text = read_value(value, key).text
    if key.type == "number":
        return _normal_interval(text, key.unit, key.minimum) is not None
    return key.open or squeezed(text) in _squeezed_values(key.values)


def checked_label(filters: Iterable[Filter], space: FilterSpace) -> tuple[Filter, ...]:
    """The filters of a label, sorted and in their normal form. Raises `InputError` for any outside the space."""
    keys = {key.name: key for key in space.keys}
    checked = []
    for pair in filters:
        key = keys.get(pair.key)
        if key is None:
            raise unknown("key", pair.key, keys)
        value = pair.value if key.open else as_known(pair.value, _squeezed_values(key.values))
        if key.type == "number" and not is_allowed(value, key):
            unit = f" of {key.unit}" if key.unit else ""
            raise InputError(
                f"'{value[:60]}' is no number{unit} from {key.minimum:g} up, which {key.name} must be. Write it as "
                "500, <=500, >8 or 400-600."
            )
        if not is_allowed(value, key):
            raise unknown(f"value of {key.name}", value, _squeezed_values(key.values))
        checked.append(pair._replace(value=value))
    return tuple(sorted(normal_filters(checked, keys)))


def in_words(value: str, key: FilterKey | None) -> str:
    """`at most 500 EUR`, or `not rinsa`."""
    excluded, text = read_value(value, key)
    if key and key.type == "number":
        text = re.sub(r"(?<=\d)-", "..", text).replace(" ", " and ")
        text = re.sub(r"[<>]=?|\.\.", lambda sign: _IN_WORDS[sign[0]], text) + f" {key.unit}".rstrip()
    return f"not {text}" if excluded else text


@lru_cache(maxsize=2**14)
def _normal_interval(text: str, unit: str, minimum: float) -> str | None:
    interval = parse_interval(text, unit, minimum)
    return None if interval is None else str(interval)


@lru_cache(maxsize=1024)
def _squeezed_values(values: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(squeezed, values))
