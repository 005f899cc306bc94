"""Settles where the numbers of each key start, which its labels have a say in.

`0-500` is `<=500` unless the key or one of its labels goes below 0. So the labels are first read as if the key had no
minimum, and are put in their normal form once all of them are known.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from ..filters import Filter, FilterKey, FilterSpace, Preferences
from ..model import Dialogue, Split
from ..values import checked_label, interval_of, read_value


def unsettled_keys(space: FilterSpace) -> dict[str, FilterKey]:
    """The keys by name, for reading labels."""
    return {key.name: replace(key, minimum=None) if _has_default_minimum(key) else key for key in space.keys}


def settled(
    space: FilterSpace, splits: Mapping[Split, Sequence[Dialogue]]
) -> tuple[FilterSpace, Mapping[Split, Sequence[Dialogue]]]:
    """The space, without a minimum for a key whose labels go below 0, and the dialogues with their final labels."""
    if not any(map(_has_default_minimum, space.keys)):
        return space, splits
    preferences = (dialogue.preferences for in_split in splits.values() for dialogue in in_split)
    labels = (label for wanted in preferences if wanted for label in (wanted.filters, *(wanted.states or ())))
    pairs = {pair for label in labels for pair in label or ()}
    keys, unsettled = space.by_name, unsettled_keys(space)
    for pair in pairs:
        key = unsettled[pair.key]
        interval = key.type == "number" and interval_of(read_value(pair.value, key).text, key)
        if interval and interval.goes_below_zero:
            keys[key.name] = key

    @cache
    def final(label: tuple[Filter, ...]) -> tuple[Filter, ...]:
        return checked_label(label, keys)

    def relabelled(dialogue: Dialogue) -> Dialogue:
        if dialogue.preferences is None:
            return dialogue
        filters, states = dialogue.preferences
        states = states and tuple(state and final(state) for state in states)
        return dialogue._replace(preferences=Preferences(final(filters), states))

    space = space._replace(keys=tuple(keys.values()))
    return space, {split: list(map(relabelled, dialogues)) for split, dialogues in splits.items()}


def _has_default_minimum(key: FilterKey) -> bool:
    return key.type == "number" and key.minimum == 0
