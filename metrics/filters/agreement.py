"""When a predicted value counts as the labelled one, by the key's type."""

import re
import unicodedata
from itertools import groupby

from rapidfuzz.distance import OSA

from ...datasets.filters import FilterKey
from ...datasets.text import spaced
from ...datasets.values import comparable, plain_text, read_value
from . import fuzzy

SHORTEST_WORD = 5
"""The letters of a word in which a slip is forgiven. In a shorter one it mostly gives another word: `xl`, `xxl`."""


def same_value(one: str, other: str, key: FilterKey, *, always_fuzzy: bool = False) -> bool:
    """Whether two values in lower case match. An exclusion matches only an exclusion.

    `always_fuzzy` is PEARL's rule. It is for a `choice`, a `text` and a `name`, since PEARL has no other type.
    """
    first, second = read_value(one, key), read_value(other, key)
    if first.excluded != second.excluded:
        return False
    if key.type in ("number", "boolean"):
        return first == second
    if comparable(first.text) == comparable(second.text):
        return True
    if always_fuzzy:
        return key.type != "exact" and fuzzy.similar(first.text, second.text)
    if key.type == "name":
        return fuzzy.same_meaning(first.text, second.text)
    return key.type == "text" and differ_by_a_slip(first.text, second.text)


def differ_by_a_slip(one: str, other: str) -> bool:
    """Whether the only difference is one letter that is added, left out, wrong, or swapped with its neighbour.

    The word must have no digit, and `SHORTEST_WORD` letters in its longer spelling. In Chinese, Japanese and Thai each
    character counts as a word, so nothing is forgiven there.
    """
    words = _only_difference(*(spaced(plain_text(text)).split() for text in (one, other)))
    if not words or any(re.search(r"\d", word) for word in words):
        return False
    runs = _only_difference(*(["".join(run) for _, run in groupby(word, _is_letter)] for word in words))
    if not runs or not all(_is_letter(run[0]) for run in runs):
        return False
    return max(map(len, runs)) >= SHORTEST_WORD and OSA.distance(*runs, score_cutoff=1) == 1


def _only_difference(ones: list[str], others: list[str]) -> tuple[str, str] | None:
    """The parts in which two lists differ, if they do so in exactly one place."""
    if len(ones) != len(others):
        return None
    differences = [(one, other) for one, other in zip(ones, others, strict=True) if one != other]
    return differences[0] if len(differences) == 1 else None


def _is_letter(character: str) -> bool:
    """Accents and the vowel signs of Indic scripts are letters too."""
    return unicodedata.category(character)[0] in "LM"
