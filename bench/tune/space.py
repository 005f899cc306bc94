"""A search space: for each setting, a range or some choices.

A point of the space has a number for each key. For a range that is the value, and for choices it is a choice's place.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.errors import InputError
from ...core.secrecy.hiding import without_secrets
from ..config.labels import without_addresses

Point = dict[str, int | float]

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"(?P<log>log\s*:)?\s*(?P<low>{_NUMBER})\s*\.\.(?!\.)\s*(?P<high>{_NUMBER})", re.IGNORECASE)
_FORMS = "Write a range, as 0..0.5 or log:1e-4..1e-2, or two or more choices, as a,b."
_DIGITS = 3
"""A value that is drawn from a range keeps this many digits of the range's width, so that a paper can print it."""


@dataclass(frozen=True)
class Range:
    """Both ends are included. If they are of the type `int`, so are all its values."""

    low: int | float
    high: int | float
    is_log: bool

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int)

    @property
    def size(self) -> float:
        return self.high - self.low + 1 if self.is_whole else math.inf

    def value(self, number: int | float) -> int | float:
        return number

    def shown(self, number: int | float) -> str:
        return str(number)

    def number_of(self, value: object) -> int | float | None:
        """None if the value is outside."""
        return value if isinstance(value, int | float) and self.low <= value <= self.high else None

    def number_at(self, share: float) -> int | float:
        """The value at this share of the way from the low end to the high one."""
        low, high = (self.low - 0.5, self.high + 0.5) if self.is_whole else (self.low, self.high)
        number = low * (high / low) ** share if self.is_log else low + share * (high - low)
        return round(number) if self.is_whole else self.rounded(number)

    def rounded(self, number: int | float) -> int | float:
        if self.is_whole:
            return number
        width = self.high - self.low
        scale = min(number, width) if self.is_log else width
        return min(max(round(number, _DIGITS - math.ceil(math.log10(scale))), self.low), self.high)

    def __str__(self) -> str:
        return f"{self.low} to {self.high}{' (log scale)' if self.is_log else ''}"


@dataclass(frozen=True)
class Choices:
    key: str
    given: Sequence[Any]
    validated: Sequence[Any]
    """The same, as the system's settings hold them."""

    @property
    def size(self) -> float:
        return len(self.given)

    def value(self, number: int | float) -> Any:
        return self.given[int(number)]

    def shown(self, number: int | float) -> str:
        """With a stand-in for any secret or address."""
        return without_addresses(str(without_secrets(self.validated[int(number)], self.key)))

    def number_of(self, value: object) -> int | None:
        """None if the value is none of the choices."""
        return self.validated.index(value) if value in self.validated else None

    def number_at(self, share: float) -> int:
        return int(share * len(self.given))

    def rounded(self, number: int | float) -> int | float:
        return number

    def __str__(self) -> str:
        return f"one of {', '.join(map(self.shown, range(len(self.given))))}"


Space = Mapping[str, Range | Choices]


def named_values(key: str, given: Sequence[Any]) -> Sequence[Any]:
    """The choices, or the two ends of a range, of what `--search` gives for a key. Raises `InputError`."""
    ranges = [found for found in map(_as_range, given) if found]
    if len(given) == 1 and ranges:
        return [ranges[0]["low"], ranges[0]["high"]]
    if ranges:
        raise InputError(f"--search {key} has a range among other values. {_FORMS}")
    if len(given) == 1:
        raise InputError(f"--search {key} has neither a range nor choices. {_FORMS}")
    return given


def dimension(key: str, given: Sequence[Any], validate: Callable[[Any], Any]) -> Range | Choices:
    """What `--search` gives for a key. `validate` returns a value as the system's settings hold it.

    So the setting's own type decides whether a range is of whole numbers. Raises `InputError`.
    """
    values = [validate(value) for value in named_values(key, given)]
    if not (found := _as_range(given[0])):
        places = [place for place, value in enumerate(values) if value not in values[:place]]
        if len(places) == 1:
            raise InputError(f"The choices of --search {key} are all the same. To fix its value, use --set.")
        return Choices(key, [given[place] for place in places], [values[place] for place in places])
    low, high = values
    if not {type(low), type(high)} <= {int, float}:
        raise InputError(f"{key} is not a number, so it has no range. Give --search its choices, as a,b.")
    if low >= high:
        raise InputError(f"The range of {key} must go from a lower number to a higher one, not from {low} to {high}.")
    if found["log"] and low <= 0:
        raise InputError(f"The range of {key} is on a log scale, so it must start above 0.")
    if type(low) is not type(high):
        low, high = float(low), float(high)
    return Range(low, high, is_log=bool(found["log"]))


def _as_range(value: object) -> re.Match[str] | None:
    return _RANGE.fullmatch(value.strip()) if isinstance(value, str) else None
