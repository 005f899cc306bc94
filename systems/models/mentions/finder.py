"""Finds values of open keys that no list has, by their shape and the words around them.

For each key, three classifiers say of each word whether a value starts at it, holds it, and ends at it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .classifier import Features, Weights, sigmoid
from .text import Text

PARTS = ("starts", "holds", "ends")
_LONGEST_VALUE = 8
"""In words."""
_LOWEST_CHANCE = 0.1
_MOST_IN_A_TURN = 3
"""Values of one key."""

WordChances = np.ndarray
"""[keys, parts, words], for the words of all turns in a row."""


class Span(NamedTuple):
    key: str
    turn: int
    start: int
    end: int


def word_features(turns: Sequence[Text]) -> list[Features]:
    """The features of each word of each turn."""
    cases = []
    for number, turn in enumerate(turns):
        who = "customer" if turn.by_customer else "agent"
        words, shapes = (("<", "<", *each, ">", ">") for each in (turn.words, tuple(map(_shape, turn.written))))
        nearby = {word for other in turns[max(number - 1, 0) : number + 2] if other is not turn for word in other.words}
        for place in range(2, len(words) - 2):
            word, shape = words[place], shapes[place]
            names = [f"{offset:+} {words[place + offset]}" for offset in (-2, -1, 0, 1, 2)]
            names += [f"{offset:+} shape {shapes[place + offset]}" for offset in (-1, 0, 1)]
            names += [
                f"after {words[place - 2]} {words[place - 1]}",
                f"before {words[place + 1]} {words[place + 2]}",
                f"{shape} after {words[place - 1]}",
                f"{shape} before {words[place + 1]}",
                f"shapes {' '.join(shapes[place - 1 : place + 2])}",
                f"ending {word[-3:]}",
                f"{who} {shape} {'echoed' if word in nearby else 'alone'}",
            ]
            cases.append(dict.fromkeys(names, 1.0))
    return cases


@lru_cache(maxsize=2**14)
def _shape(written: str) -> str:
    """`Xx` for Oakland, `0:0` for 17:30, and `0x` for 12th."""
    classes = (
        "X" if sign.isupper() else "x" if sign.isalpha() else "0" if sign.isdigit() else sign for sign in written
    )
    return re.sub(r"(.)\1+", r"\1", "".join(classes))


class Finder:
    def __init__(self, weights: Mapping[str, Sequence[Weights]]) -> None:
        """`weights` has, for each key, those of the classifiers of `PARTS`."""
        columns = [part for parts in weights.values() for part in parts]
        self._shape = len(weights), len(PARTS)
        names = dict.fromkeys(["", *(name for column in columns for name in column)])
        self._rows = {name: row for row, name in enumerate(names)}
        self._table = np.array([[column.get(name, 0.0) for column in columns] for name in names])

    def word_chances(self, turns: Sequence[Text]) -> WordChances:
        cases = word_features(turns) if self._table.size else []
        logits = np.zeros((len(cases), self._table.shape[1]))
        for place, case in enumerate(cases):
            logits[place] = self._table[[0, *(self._rows[name] for name in case if name in self._rows)]].sum(axis=0)
        return sigmoid(logits).T.reshape(*self._shape, len(cases))


def likely_spans(keys: Sequence[str], turns: Sequence[Text], chances: WordChances) -> dict[Span, float]:
    """The spans that may be values, with their chances."""
    spans, offset = {}, 0
    for number, turn in enumerate(turns):
        for key, parts in zip(keys, chances[:, :, offset : offset + len(turn.words)].tolist(), strict=True):
            for chance, start, end in sorted(_scored(*parts), reverse=True)[:_MOST_IN_A_TURN]:
                spans[Span(key, number, start, end)] = chance
        offset += len(turn.words)
    return spans


def _scored(starts: list[float], holds: list[float], ends: list[float]) -> Iterator[tuple[float, int, int]]:
    """Each likely span with its chance, which is the geometric mean for its ends and its weakest word."""
    for start, opening in enumerate(starts):
        weakest = 1.0
        for last in range(start, min(start + _LONGEST_VALUE, len(holds))):
            weakest = min(weakest, holds[last])
            if opening * weakest < _LOWEST_CHANCE**3:
                break
            if (chance := (opening * weakest * ends[last]) ** (1 / 3)) >= _LOWEST_CHANCE:
                yield chance, start, last + 1
