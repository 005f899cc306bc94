"""Finds the numbers in a turn, and the intervals that each may stand for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....datasets import FilterKey
from ....datasets.intervals.units import measures
from ....datasets.values import read_value

SIGNS = {"": "equal", "<=": "at most", "<": "under", ">=": "at least", ">": "over"}
RANGE = "range"
_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,15})*")
_MOST_WORDS_IN_A_RANGE = 3


class Span(NamedTuple):
    value: str
    start: int
    end: int
    how: str


def spans(words: Sequence[str], key: FilterKey) -> Iterator[Span]:
    """For each number, the value itself and the four bounds. Two that are close may be a range.

    A number such as `1.200` is read by the key's decimal mark, or else as in English.
    """
    key = replace(key, decimal=key.decimal or ".")
    numbers = [(number + _unit(words[end - 1 : end + 1], key), start, end) for number, start, end in _numbers(words)]
    for (number, start, end), following in zip(numbers, [*numbers[1:], None], strict=False):
        written = [Span(sign + number, start, end, how) for sign, how in SIGNS.items()]
        if following and following[1] - end <= _MOST_WORDS_IN_A_RANGE:
            written.append(Span(f"{number}-{following[0]}", start, following[2], RANGE))
        for span in written:
            value = read_value(span.value, key)
            if value.is_allowed:
                yield span._replace(value=value.text)


def _unit(words: Sequence[str], key: FilterKey) -> str:
    """The `k` of thousands or a unit that converts to the key's, from a number's last word and the word after it."""
    joined = _NUMBER.sub("", words[0], count=1)
    unit = joined or "".join(words[1:])
    return unit if joined == "k" or (measures(key.unit) and measures(unit) == measures(key.unit)) else ""


def _numbers(words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each number with its start and end. A unit may be joined to one, and a comma in one is a word of its own."""
    place = 0
    while place < len(words):
        start, place = place, place + 1
        if not (digits := _NUMBER.match(words[start])):
            continue
        number = digits[0]
        while words[place - 1].isdecimal() and place + 1 < len(words) and words[place] == ",":
            if not (more := _NUMBER.match(words[place + 1])):
                break
            number, place = f"{number},{more[0]}", place + 2
        yield number, start, place
