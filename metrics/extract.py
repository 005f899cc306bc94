"""The protocols of `extract`: when a predicted value counts as the labelled one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..datasets.digest import digest
from ..datasets.examples import FilterExample
from ..datasets.filters import Filter, FilterSpace, expand, squeezed
from . import fuzzy, matching
from .names import Protocol
from .scores import Scores, Unscorable

OPTIONS = {"standard": f"fuzz:{fuzzy.RATIO},keys:open,numbers:exact", "paper": f"fuzz:{fuzzy.RATIO},keys:all"}
"""Each protocol's part of a signature."""


class Label(NamedTuple):
    """All that scoring needs of an example."""

    id: str
    dialogue: str
    filters: Sequence[Filter]
    open_keys: Sequence[str]


def label(example: FilterExample, space: FilterSpace) -> Label:
    query = example.query
    return Label(query.id, query.dialogue, example.answer.filters, [key.name for key in space.keys if key.open])


def score(
    labels: Sequence[Label], predictions: Sequence[Mapping[str, str | Iterable[str]]], protocol: Protocol
) -> Scores:
    if not labels:
        raise Unscorable("there are no examples")
    counts = [_count(*pair, protocol) for pair in zip(labels, predictions, strict=True)]
    facets = {"preferences": [len(example.filters) for example in labels]}
    dialogues = [example.dialogue for example in labels]
    return Scores(digest(labels), OPTIONS[protocol], dialogues, matching.statistics(counts), facets)


def loose_matches(labels: Sequence[Label], predictions: Sequence[Mapping[str, str | Iterable[str]]]) -> int:
    """How many pairs `paper` matches that `standard` does not."""
    pairs = zip(labels, predictions, strict=True)
    return sum(max(_count(*pair, "paper").tp - _count(*pair, "standard").tp, 0) for pair in pairs)


def _count(example: Label, predicted: Mapping[str, str | Iterable[str]], protocol: Protocol) -> matching.Counts:
    def same(key: str, one: str, other: str) -> bool:
        if protocol == "paper":
            return fuzzy.similar(one, other)
        return squeezed(one) == squeezed(other) or (key in example.open_keys and fuzzy.same_meaning(one, other))

    def agree(guess: Filter, wanted: Filter) -> bool:
        ways = (wanted.value, *wanted.spellings)
        return guess.key == wanted.key and any(same(guess.key, guess.value, way) for way in ways)

    return matching.count(expand(predicted), example.filters, agree)
