"""Items as short texts, for a sentence encoder to read."""

from collections import defaultdict
from collections.abc import Sequence

from ...datasets import Item
from ...datasets.model import LONGEST_ATTRIBUTE

_DESCRIPTION_WORDS = 40
_CATEGORIES = 50
"""A key with at most this many values, such as genre, says what kind of item it is."""


def descriptions(catalogue: Sequence[Item], *, with_details: bool = False) -> list[str]:
    """The first words of each item's title, categories and prose.

    `with_details` describes an item that has no prose by its other attributes, such as its people. The keys with the
    most values come first, since they say the most.
    """
    values = defaultdict(set)
    for item in catalogue:
        for pair in item.attributes:
            values[pair.key].add(pair.value)

    def described(item: Item) -> str:
        prose = [pair.value for pair in item.attributes if len(pair.value) > LONGEST_ATTRIBUTE]
        kinds = [p.value for p in item.attributes if len(values[p.key]) <= _CATEGORIES and p.value not in prose]
        if with_details and not prose:
            details = (pair for pair in item.attributes if len(values[pair.key]) > _CATEGORIES)
            prose = [", ".join(pair.value for pair in sorted(details, key=lambda pair: -len(values[pair.key])))]
        return " ".join(". ".join(filter(None, [item.title, ", ".join(kinds), *prose])).split()[:_DESCRIPTION_WORDS])

    return list(map(described, catalogue))
