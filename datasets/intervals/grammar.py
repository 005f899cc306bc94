"""Finds every interval that a text can mean. A value counts only if there is exactly one.

    value   = bound | bound [and] bound | [from] amount to amount | between amount and amount
    bound   = amount | comparison amount | amount comparison
    amount  = [sign] [unit] numeral [multiplier] [unit]

The words are English.
"""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from .interval import Interval
from .numerals import NUMERAL, numbers
from .units import converted, is_money, is_same_unit, measures

_LONGEST = 120
"""The characters of a value. A longer text is no interval, and is not parsed."""

_BEFORE = {
    "<=": r"<=|=<|≤|≦|at most|up to|within|less than or equal to|not? (?:more|higher|greater|later) than|"
    r"not (?:over|above|after|exceeding)|maximum(?: of)?|max\.?",
    ">=": r">=|=>|≥|≧|at least|(?:more|greater) than or equal to|not? (?:less|fewer|lower|earlier) than|"
    r"not (?:under|below|before)|since|(?:starting )?from|starting at|minimum(?: of)?|min\.?",
    "<": r"<|under|below|before|(?:less|fewer|lower|cheaper|smaller|earlier) than",
    ">": r">|over|above|after|(?:more|greater|higher|larger|bigger|later) than",
    "=": r"==?|exactly",
}
_AFTER = {
    "<=": r"(?:or|and) (?:less|fewer|lower|cheaper|smaller|earlier|under|below)|at most|maximum|max",
    ">=": r"\+|(?:or|and) (?:more|higher|greater|larger|bigger|later|newer|over|above|up)|at least|minimum|min",
}
_OPENINGS = {sign: re.compile(rf"(?:{words}):? ?(.+)") for sign, words in _BEFORE.items()}
_ENDINGS = {sign: re.compile(rf"(.+?) ?(?:{words})\.?") for sign, words in _AFTER.items()}
_PLUS_BEFORE_UNIT = re.compile(r"(.*[\dk]) ?\+(\D+)")
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?P<prefix>[^\d+-]*?)(?P<late_sign>-?)(?P<numeral>{NUMERAL})(?:(?P<mark>[.,])-)?"
    r"(?: |-(?=[a-z]))?(?P<suffix>.*?)\.?"
)
"""The sign may stand before a currency or after it. `500,-` is a price without cents, and `15-inch` has a unit."""
_JOINT = re.compile(
    r"(?P<to>-|\.\.\.?|~|(?<![a-z])(?:up to|to|through)(?![a-z]))|(?P<and>(?<![a-z])and(?![a-z])|&)|[,; ]|(?=[<>≤≥])"
)
_MULTIPLIERS = {"k": 1000, "thousand": 1000, "m": 10**6, "mn": 10**6, "million": 10**6}
_MULTIPLIED = re.compile(rf"({'|'.join(_MULTIPLIERS)})(?![a-z\d]) ?(.*)")
_TYPOGRAPHY = str.maketrans(
    {**dict.fromkeys("\u2010\u2012\u2013\u2014\u2212", "-"), "\u201d": '"', "\u2019": "'", "\u2032": "'"}
)


class _Amount(NamedTuple):
    numeral: str
    sign: int
    multiplier: int
    unit: str
    """The unit as it is written, or empty."""


def readings(text: str, unit: str = "", decimal: str = "") -> set[Interval]:
    """The intervals that `text` can mean, in `unit`. `decimal` is the key's decimal mark, if it states one."""
    if len(text) > _LONGEST:
        return set()
    plain = " ".join(unicodedata.normalize("NFKC", text).lower().translate(_TYPOGRAPHY).split())
    return {interval for interval in _Parser(unit, decimal).intervals(plain) if not interval.is_empty}


def parse_interval(text: str, unit: str = "", minimum: float | None = 0.0, decimal: str = "") -> Interval | None:
    """The interval that `text` means, in its normal form. It is None if there are several readings, or none."""
    intervals = readings(text, unit, decimal)
    return intervals.pop().starting_at(minimum) if len(intervals) == 1 else None


class _Parser:
    def __init__(self, unit: str, decimal: str) -> None:
        self._unit, self._decimal = unit, decimal

    def intervals(self, text: str) -> Iterator[Interval]:
        for sign, amount in self._bounds(text):
            yield from (_bounded(sign, number) for number in self._numbers(amount))
        for joint in _JOINT.finditer(text):
            left, right = text[: joint.start()].strip(), text[joint.end() :].strip()
            if joint["to"] or (joint["and"] and left.startswith("between ")):
                first, second = self._amount(re.sub("^(?:from|between) ", "", left)), self._amount(right)
                if first and second:
                    yield from (Interval(low, high) for low, high in self._ends(first, second))
            else:
                yield from self._two_bounds(left.rstrip(","), right)

    def _two_bounds(self, left: str, right: str) -> Iterator[Interval]:
        """A lower and an upper one, in either order."""
        for one, other in product(self._bounds(left), self._bounds(right)):
            (below, upper), (above, lower) = sorted([one, other])
            if below.startswith("<") and above.startswith(">"):
                yield from (Interval(low, high, above == ">", below == "<") for low, high in self._ends(lower, upper))

    def _bounds(self, text: str) -> list[tuple[str, _Amount]]:
        """Each way to read the text as a comparison sign and an amount."""
        if plus := _PLUS_BEFORE_UNIT.fullmatch(text):
            text = f"{plus[1]}{plus[2]}+"
        ends_in_minutes = measures(self._unit) == "time" and text.endswith(("min", "min."))
        patterns = [*_OPENINGS.items(), *(() if ends_in_minutes else _ENDINGS.items())]
        compared = [(sign, match[1]) for sign, pattern in patterns if (match := pattern.fullmatch(text))]
        amounts = [(sign, self._amount(rest)) for sign, rest in compared or [("=", text)]]
        return [(sign, amount) for sign, amount in amounts if amount]

    def _amount(self, text: str) -> _Amount | None:
        parts = _AMOUNT.fullmatch(text)
        if not parts or (parts["sign"] and parts["late_sign"]):
            return None
        prefix = parts["prefix"].strip()
        if prefix and not is_same_unit(prefix, self._unit):
            return None
        sign = -1 if "-" in (parts["sign"], parts["late_sign"]) else 1
        multiplier, unit = self._multiplier_and_unit(parts["suffix"])
        numeral = parts["numeral"] + (f"{parts['mark']}0" if parts["mark"] else "")
        return _Amount(numeral, sign, multiplier, unit or prefix)

    def _multiplier_and_unit(self, suffix: str) -> tuple[int, str]:
        """`k` is a thousand unless it is the key's unit, and `m` is a million only of money."""
        match = _MULTIPLIED.fullmatch(suffix)
        if not match or is_same_unit(suffix, self._unit) or (match[1] == "m" and not is_money(self._unit)):
            return 1, suffix
        return _MULTIPLIERS[match[1]], match[2]

    def _ends(self, lower: _Amount, upper: _Amount) -> list[tuple[Decimal, Decimal]]:
        """A unit or multiplier that is written once is for both ends, as in `1-2k`, unless it cannot be: `500-2k`."""
        upper = upper._replace(unit=upper.unit or lower.unit)
        with_unit = lower._replace(unit=lower.unit or upper.unit)
        is_bare = lower.multiplier == 1 and lower.unit in ("", upper.unit)
        with_both = with_unit._replace(multiplier=upper.multiplier) if is_bare else with_unit
        for start in (with_both, with_unit, lower):
            ends = [(low, high) for low, high in product(self._numbers(start), self._numbers(upper)) if low <= high]
            if ends:
                return ends
        return []

    def _numbers(self, amount: _Amount) -> list[Decimal]:
        """Prices have no three decimals, so their comma in `1,200` groups thousands. Programs do write `1.200`."""
        is_price = is_money(self._unit) and amount.multiplier == 1
        decimal = self._decimal or ("." if is_price and "," in amount.numeral else "")
        plain = (amount.sign * amount.multiplier * number for number in numbers(amount.numeral, decimal))
        in_unit = (converted(number, amount.unit, self._unit) for number in plain)
        return [number for number in in_unit if number is not None]


def _bounded(sign: str, number: Decimal) -> Interval:
    low, high = (None if sign.startswith(other) else number for other in "<>")
    return Interval(low, high, sign == ">", sign == "<")
