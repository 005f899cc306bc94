"""Puts an exemplar's filters in the order in which its text has them, so that a model learns to read them off."""

import re
from collections.abc import Mapping, Sequence

from ....datasets import Filter
from ....datasets.filters import YES_OR_NO
from ....datasets.states import as_said


def in_order_of_mention(filters: Sequence[Filter], text: str, meanings: Mapping[str, str]) -> list[Filter]:
    """`meanings` has each key in plain words. A filter that the text does not show comes last."""
    lowered = text.lower()

    def place(pair: Filter) -> int:
        noun = (meanings.get(pair.key, pair.key).lower().split() or [pair.key])[-1].removesuffix("s")
        keys = [match.start() for match in re.finditer(rf"\b{re.escape(noun)}s?\b", lowered)]
        values = [match.start() for match in re.finditer(rf"(?<!\w){re.escape(as_said(pair.value))}", lowered)]
        if pair.value in YES_OR_NO or not values:
            return min(keys, default=len(lowered))
        if pair.value.isdecimal() and keys:  # the same number may count guests and nights
            return min(values, key=lambda at: min(abs(at - key) for key in keys))
        return values[0]

    return sorted(filters, key=place)
