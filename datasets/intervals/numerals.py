"""Numbers in digits, with a point or a comma for decimals, and any usual separator for thousands."""

import re
from decimal import Decimal

NUMERAL = r"(?>\d+(?:[.,]\d+|[ '_]\d{3}(?!\d))*|(?<![a-z])\.\d+)(?:e[-+]?\d\d?(?!\d))?"
"""Finds where a number starts and ends. `numbers` says what it means, if anything."""


def _notation(mark: str, separator: str) -> re.Pattern[str]:
    groups_of_three = rf"[1-9]\d{{0,2}}(?P<between>[{separator} '_])\d{{3}}(?:(?P=between)\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}}"
    return re.compile(rf"(?P<whole>\d*|{groups_of_three}|{indian})(?:[{mark}](?P<fraction>\d+))?")


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}
"""The two ways to write a number, by their decimal marks."""


def numbers(numeral: str, decimal: str = "") -> set[Decimal]:
    """What a numeral can mean. `1.5` and `1.200,00` have one reading, `1.2.3` has none, and `1.200` has two.

    `decimal` is the mark that decides between two readings.
    """
    digits, _, exponent = numeral.partition("e")
    by_mark = {}
    for mark, notation in _NOTATIONS.items():
        if digits and (parts := notation.fullmatch(digits)):
            whole = re.sub(r"\D", "", parts["whole"])
            if not exponent or whole == parts["whole"]:  # scientific notation has no thousands
                by_mark[mark] = Decimal(f"0{whole}.{parts['fraction'] or 0}e{exponent or 0}")
    return {by_mark[decimal]} if decimal in by_mark else {*by_mark.values()}
