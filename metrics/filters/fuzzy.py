"""Fuzzy matching of names.

`similar` is PEARL's rule: `thefuzz.fuzz.ratio` of at least 75. By that alone `<=500` matches `>=500`, so `same_meaning`
also needs the numbers, the signs of comparisons and currencies, and the negation of the two values to agree. The
words are English.
"""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from thefuzz import fuzz

from ...datasets.intervals.units import measures

RATIO = 75

_UNITS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {
    **{word: number for number, word in enumerate(_UNITS.split())},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)},
    **{"hundred": 100, "thousand": 1000, "million": 1_000_000},
    **{"ii": 2, "iii": 3, "iv": 4, "vi": 6, "vii": 7, "viii": 8, "ix": 9, "xi": 11, "xii": 12},
}
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w.,])(?<!\d )[-−])?(?P<digits>\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)(?P<thousands>k\b)?"
    rf"|\b(?P<word>{'|'.join(_NUMBER_WORDS)})\b"
)
_AROUND_DIGITS = re.compile(r"(?:\b([a-z]{1,2}))?\d+(?:[.,]\d+)*(?:([a-z]{1,3})\b|(?= ([a-z]+)))?")
_SIGNS = {"<=": r"<=|=<|≤", ">=": r">=|=>|≥|\+(?!\s*\w)|(?<=\d)\+", "<": r"<(?!=)(?<!=<)", ">": r">(?!=)(?<!=>)"}
_SIGN_WORDS = {
    "<=": r"at most|up to|max|maximum|until|within|(?:or|and) (?:less|fewer|lower|under|below)",
    ">=": r"at least|from|min|minimum|since|(?:or|and) (?:more|higher|over|above|up)",
    "<": r"(?<!or )(?<!and )(?:under|below|before|(?:less|fewer|lower|smaller|shorter|cheaper|earlier|older)(?= than))",
    ">": r"(?<!or )(?<!and )(?:over|above|after|(?:more|greater|higher|larger|bigger|longer|later|newer)(?= than))",
}
_NEGATION = re.compile(
    r"^\s*(?:!|-(?=[^\W\d]))|!=|[≠¬]|n['\u2019]t\b|\w-free\b|\bno\b(?!\.?\s*\d+\s*$)"
    r"|\b(?:not|non|never|neither|without|w/o|avoid|except|exclud\w+|any\w* but|all but|other than)\b"
)
_NEGATING_PREFIXES = ("un", "non")


def similar(one: str, other: str) -> bool:
    return bool(fuzz.ratio(one, other) >= RATIO)


def same_meaning(one: str, other: str) -> bool:
    """Whether two values in lower case are `similar`, and agree in their numbers, signs and negation."""
    return similar(one, other) and _exact_parts(one, other) == _exact_parts(other, one)


def _exact_parts(value: str, other: str) -> tuple[list[Decimal | str], set[str], bool]:
    """The numbers of `value` in order, its signs, and whether it is negated."""
    value = unicodedata.normalize("NFKC", value)
    numbers = [_number(match) for match in _NUMBER.finditer(value)]
    signs = {sign for sign, pattern in _SIGNS.items() if re.search(pattern, value)}
    signs |= {sign for sign in value if unicodedata.category(sign) == "Sc"}
    if not any(map(str.isalnum, value)):  # a rating such as $$$ or ****
        signs.add(value)
    signs |= set(_designations(value))
    if numbers:  # without one, "over" and "max" are ordinary words
        signs |= {sign for sign, words in _SIGN_WORDS.items() if re.search(rf"\b(?:{words})\b", value)}
    return numbers, signs, bool(_NEGATION.search(value)) or _negates_a_word(value, other)


def _designations(value: str) -> Iterator[str]:
    """The letters that belong to a number: a model's, as in `s24` and `8a`, or a unit."""
    for before, after, word in _AROUND_DIGITS.findall(value):
        if before:
            yield f"{before}#"
        if after not in ("", "k") or (not after and measures(word) and word not in ("a", "in")):
            yield f"#{after or word.removesuffix('s')}"


def _number(match: re.Match[str]) -> Decimal | str:
    """`1,000`, `1000.0` and `1k` are one number. Digits with several points, as in a version, stay text."""
    if match["word"]:
        return Decimal(_NUMBER_WORDS[match["word"]])
    digits = re.sub(r",(?=\d{3}(?!\d))", "", match["digits"]).replace(",", ".")
    if digits.count(".") > 1:
        return digits
    return Decimal(f"{'-' if match['minus'] else ''}{digits}e{3 if match['thousands'] else 0}")


def _negates_a_word(value: str, other: str) -> bool:
    """Whether `value` has a word of `other` with a negating prefix, as `unfurnished` has `furnished`."""
    words, others = (set(re.findall(r"\w+", text)) for text in (value, other))
    return any(prefix + word in words - others for word in others for prefix in _NEGATING_PREFIXES)
