"""The values of a `number` key: a number or an interval, as people, files and LLMs write it."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

_CURRENCIES = {
    "eur": ("€", "euro", "euros", "ユーロ"),
    "usd": ("$", "us$", "dollar", "dollars", "ドル"),
    "gbp": ("£", "pound", "pounds"),
    "jpy": ("¥", "円", "yen"),
}
_BEFORE = {
    "<=": "<=|=<|≤|at most|up to|no more than|maximum|max",
    ">=": ">=|=>|≥|at least|no less than|from|minimum|min",
    "<": "<|under|below|less than",
    ">": ">|over|above|more than",
    "=": "==?|exactly",
}
_AFTER = {"<=": "(?:or|and) (?:less|under|below)", ">=": r"\+|(?:or|and) (?:more|over|above|up)"}
_NUMBER = r"-?(?:\d{1,30}(?:[.,]\d{1,30}){0,9}|\.\d{1,30})(?:k|e[-+]?\d\d?)?"
_RANGE = re.compile(rf"(?:between |from )?({_NUMBER}) ?(?:-|\.\.\.?|~|to|and) ?({_NUMBER})")
_BOUND = re.compile(
    rf"(?P<before>{'|'.join(_BEFORE.values())})? ?(?P<number>{_NUMBER}) ?(?P<after>{'|'.join(_AFTER.values())})?"
    r"(?:,? (?:and )?|,|$)"
)


class Interval(NamedTuple):
    """An end that is None is not bounded."""

    low: Decimal | None = None
    high: Decimal | None = None
    low_is_out: bool = False
    high_is_out: bool = False

    def __str__(self) -> str:
        """`500`, `400-600`, `<=500`, `>8` or `>400 <=600`."""
        low, high = (None if end is None else f"{end.normalize() + 0:f}" for end in (self.low, self.high))
        if low and high and not self.low_is_out and not self.high_is_out:
            return low if low == high else f"{low}{'..' if '-' in low + high else '-'}{high}"
        above = f"{'>' if self.low_is_out else '>='}{low}" if low else ""
        below = f"{'<' if self.high_is_out else '<='}{high}" if high else ""
        return f"{above} {below}".strip()


def parse_interval(text: str, unit: str = "", minimum: float = 0.0) -> Interval | None:
    """The interval that `text` means, or None if it is none, is empty, or is in another unit."""
    plain = _without_unit(unicodedata.normalize("NFKC", text).lower(), unit)
    plain = " ".join(re.sub("[\u2013\u2014\u2212]", "-", plain).split())
    try:
        ends = _RANGE.fullmatch(plain)
        found = Interval(_number(ends[1]), _number(ends[2])) if ends else _bounds(plain)
    except ArithmeticError:
        return None
    if found is None:
        return None
    least = Decimal(str(minimum))
    if found.low is None or found.low < least:
        found = found._replace(low=least, low_is_out=False)
    assert found.low is not None
    if found.high is None:
        return found
    if found.low > found.high or (found.low == found.high and (found.low_is_out or found.high_is_out)):
        return None
    return found._replace(low=None) if found.low == least != found.high and not found.low_is_out else found


def _without_unit(text: str, unit: str) -> str:
    own = unicodedata.normalize("NFKC", unit).lower()
    names = next(({code, *others} for code, others in _CURRENCIES.items() if own in (code, *others)), {own})
    forms = "|".join(re.escape(name) for name in sorted(filter(None, names), key=len, reverse=True))
    return re.sub(rf"(?<![a-z])(?:{forms})(?:e?s)?(?![a-z])", " ", text) if forms else text


def _bounds(text: str) -> Interval | None:
    """One bound, or a lower and an upper one."""
    signs: dict[str, Decimal] = {}
    place = 0
    while place < len(text):
        bound = _BOUND.match(text, place)
        if not bound or (bound["before"] and bound["after"]) or len(signs) == 2:
            return None
        written = bound["before"] or bound["after"] or "="
        sign = next(sign for sign in _BEFORE if re.fullmatch(f"{_BEFORE[sign]}|{_AFTER.get(sign, '')}", written))
        if any(other[0] in (sign[0], "=") or sign == "=" for other in signs):
            return None
        signs[sign], place = _number(bound["number"]), bound.end()
    if not signs:
        return None
    low, high = (
        next((signs[sign] for sign in own if sign in signs), None) for own in ((">", ">=", "="), ("<", "<=", "="))
    )
    return Interval(low, high, ">" in signs, "<" in signs)


def _number(text: str) -> Decimal:
    """A comma before three digits groups thousands, and any other is a decimal point. With both marks, the last is."""
    digits = text.removesuffix("k")
    if "," in digits and "." in digits:
        digits = digits.replace(min(",.", key=digits.rfind), "")
    elif re.fullmatch(r"-?[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3}){2,})", digits):
        digits = re.sub("[.,]", "", digits)
    return Decimal(digits.replace(",", ".")) * (1000 if text.endswith("k") else 1)
