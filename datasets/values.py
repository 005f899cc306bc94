"""What a filter's value means for its key: an exclusion, an interval, yes or no, or one of a choice.

`normal_filters` prepares both labels and predictions. A label must also pass `checked_label`.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ..core.errors import InputError, unknown
from .files.fields import as_known, padded, unpadded
from .filters import Filter, FilterKey, grouped, squeezed
from .intervals import Interval, parse_interval, readings

EXCLUDES = "!"
_EXCLUSION = re.compile(r"(?:!=?|≠|not\s)\s*(?=\S)")
_QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019", "\u201e": "\u201c", "«": "»"}
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")
_JSON_WORDS = {"true": "yes", "false": "no"}
_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0", "on", "ja", "wahr", "oui", "vrai", "sí", "verdadero"], "yes"),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0", "off", "nein", "falsch", "non", "faux", "falso"], "no"),
}
"""What a `boolean` key takes: the words of people, programs, and spreadsheets in German, French and Spanish."""
_ANY_TEXT = FilterKey("")
_IN_WORDS = {"<=": "at most ", ">=": "at least ", "<": "under ", ">": "over ", "..": " to "}


class Value(NamedTuple):
    excluded: bool
    text: str
    """The value in its normal form, if the key can have it."""
    is_allowed: bool = True
    """Whether the key can have it. A number with two readings is not allowed."""

    def __str__(self) -> str:
        return EXCLUDES + self.text if self.excluded else self.text


def read_value(value: str, key: FilterKey | None = None) -> Value:
    """`value` is in lower case.

    One that the key lists is taken as it stands, even if it starts with `not`. So is a bound such as `not more than 5`.
    """
    key = key or _ANY_TEXT
    if value in key.values and key.type != "number":
        return Value(False, value)
    value = _unquoted(value)
    mark = _EXCLUSION.match(value)
    excluded = bool(mark) and not (key.type == "number" and _normal_text(value, key))
    text = _unquoted(value[mark.end() :]) if mark and excluded else value
    normal = _normal_text(text, key)
    return Value(excluded, normal or text, normal is not None)


def is_allowed(value: str, key: FilterKey) -> bool:
    """Whether the value, or what it excludes, is one that the key can have."""
    return read_value(value, key).is_allowed


def has_two_readings(value: str, key: FilterKey) -> bool:
    """Whether it is a number such as `1.200`, which the key's decimal mark would decide."""
    return key.type == "number" and len(readings(read_value(value, key).text, key.unit, key.decimal)) > 1


def normal_filters(filters: Iterable[Filter], keys: Mapping[str, FilterKey]) -> tuple[Filter, ...]:
    """Each value in its normal form, and given once. Doing it again changes nothing."""
    distinct: dict[tuple[str, str], Filter] = {}
    for pair in filters:
        value = str(read_value(pair.value, keys.get(pair.key)))
        distinct.setdefault((pair.key, squeezed(value)), pair if value == pair.value else pair._replace(value=value))
    pairs = list(distinct.values())
    for name, values in grouped(pairs).items():
        if len(values) > 1 and name in keys and keys[name].type == "number":
            pairs = _with_bounds_joined(pairs, keys[name], values)
    return tuple(pairs)


def checked_label(filters: Iterable[Filter], keys: Mapping[str, FilterKey]) -> tuple[Filter, ...]:
    """The filters of a label, sorted and in their normal form. Raises `InputError` for any outside the space."""
    checked = []
    for pair in filters:
        key = keys.get(pair.key)
        if key is None:
            raise unknown("key", pair.key, keys)
        value = pair.value if key.open else as_known(pair.value, _listed(key.values))
        if not is_allowed(value, key):
            raise _refusal(value, key)
        checked.append(pair._replace(value=value))
    return tuple(sorted(normal_filters(checked, keys)))


def plain_text(text: str) -> str:
    """The text with plain letters, quotation marks and dashes in place of their typographic forms."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def comparable(text: str) -> str:
    """The same for two texts that are equal but for spaces and typography.

    JSON's `true` and `1.125` are read as `yes` and `1.1250`, so the texts `true` and `1.125` are the same as those.
    """
    plain = squeezed(plain_text(text))
    return _JSON_WORDS.get(plain) or padded(plain)


def in_words(value: str, key: FilterKey | None) -> str:
    """`at most 500 EUR`, or `not rinsa`."""
    excluded, text, _ = read_value(value, key)
    if key and key.type == "number":
        text = re.sub(r"(?<=\d)-", "..", unpadded(text)).replace(" ", " and ")
        text = re.sub(r"[<>]=?|\.\.", lambda sign: _IN_WORDS[sign[0]], text) + f" {key.unit}".rstrip()
    return f"not {text}" if excluded else text


def interval_of(text: str, key: FilterKey) -> Interval | None:
    """What a text without an exclusion means for a `number` key, if it has one reading."""
    return _interval(text, key.unit, key.minimum, key.decimal)


_interval = lru_cache(maxsize=2**14)(parse_interval)
_interval_text = lru_cache(maxsize=2**14)(Interval.__str__)


def _normal_text(text: str, key: FilterKey) -> str | None:
    """A value's normal form, or None if the key cannot have it."""
    if key.type == "number":
        interval = interval_of(text, key)
        return interval and _interval_text(interval)
    if key.type == "boolean":
        return _ANSWERS.get(text)
    if key.open or squeezed(text) in _listed(key.values):
        return text
    return _by_comparable(key.values).get(comparable(text))


def _with_bounds_joined(pairs: Sequence[Filter], key: FilterKey, values: Sequence[str]) -> list[Filter]:
    """A key's values are alternatives, but `>=400` and `<=600` as such would allow any number. They are one range."""
    intervals = {value: interval for value in values if (interval := interval_of(value, key))}
    lower = [value for value, interval in intervals.items() if interval.high is None]
    upper = [value for value, interval in intervals.items() if interval.low is None]
    if len(lower) != 1 or len(upper) != 1:
        return list(pairs)
    both = intervals[lower[0]].up_to(intervals[upper[0]])
    if both.is_empty or both.low == both.high:
        return list(pairs)
    joined = Filter(key.name, str(both.starting_at(key.minimum)))
    parts = (*lower, *upper, joined.value)
    return list(dict.fromkeys(joined if pair.key == key.name and pair.value in parts else pair for pair in pairs))


def _refusal(value: str, key: FilterKey) -> InputError:
    """Why a label cannot have the value, and what to do."""
    if key.type == "boolean":
        return InputError(
            f"'{value[:60]}' is neither yes nor no, which {key.name} must be. Write yes, no, true or false."
        )
    if key.type != "number":
        return unknown(f"value of {key.name}", value, _listed(key.values))
    if has_two_readings(value, key):
        meanings = [unpadded(read_value(value, replace(key, decimal=mark)).text) for mark in ".,"]
        return InputError(
            f"'{value}' has two readings for {key.name}: {meanings[0]} with a decimal point, and {meanings[1]} with a "
            "decimal comma. Say which the key has, point or comma, in the column `decimal` of the filters file."
        )
    unit = f" of {key.unit}" if key.unit else ""
    lowest = f" from {key.minimum:g} up" if key.minimum else ""
    remedy = "" if key.unit else " If it has a unit, give the key one in the column `unit` of the filters file."
    return InputError(
        f"'{value[:60]}' is no number{unit}{lowest}, which {key.name} must be. Write it as 500, <=500, >8 or "
        f"400-600.{remedy}"
    )


def _unquoted(text: str) -> str:
    """The text without the quotation marks around all of it."""
    closing = _QUOTES.get(text[:1])
    if not closing or not text.endswith(closing) or closing in text[1:-1]:
        return text
    return text[1:-1].strip() or text


@lru_cache(maxsize=1024)
def _listed(values: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(squeezed, values))


@lru_cache(maxsize=1024)
def _by_comparable(values: tuple[str, ...]) -> dict[str, str]:
    return {comparable(value): value for value in values}
