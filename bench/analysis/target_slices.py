"""Slices of a ranking's targets: by how popular they are, and by whether the dialogue has mentioned them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...core.plurals import counted
from ...metrics import RankingCase

_HEAD_SHARE = 0.2
"""Of the items that are training targets."""


class TargetSlices(NamedTuple):
    """They are made from one run's cases and applied to all of a table's, so that its rows stay paired."""

    values: Sequence[str]
    """In the order in which tables show them."""
    legend: str
    value_of: Callable[[str, str], str]
    """From an example's id and a target's."""

    def cut(self, case: RankingCase) -> dict[str, RankingCase]:
        """For each slice that has some of its targets: the case with only those. The ranking stays whole."""
        places: dict[str, list[int]] = {}
        for place, target in enumerate(case.targets):
            places.setdefault(self.value_of(case.id, target), []).append(place)
        return {
            value: case._replace(targets=[case.targets[at] for at in own], ranks=[case.ranks[at] for at in own])
            for value, own in places.items()
        }


def by_popularity(cases: Sequence[RankingCase]) -> TargetSlices:
    """Items that tie with the head's last one belong to the head."""
    catalogue = cases[0].catalogue
    counts = sorted((item.popularity for item in catalogue.values() if item.popularity), reverse=True)
    least = counts[math.ceil(_HEAD_SHARE * len(counts)) - 1] if counts else 1
    in_head = sum(count >= least for count in counts)

    def value_of(_: str, target: str) -> str:
        count = catalogue[target].popularity
        return "head" if count >= least else "tail" if count else "unseen"

    legend = (
        f"Head: the {counted(in_head, 'item')} with at least {counted(least, 'target')} in training (the top "
        f"{_HEAD_SHARE:.0%}, with ties). Tail: the {len(counts) - in_head:,} with fewer. Unseen: those with none."
    )
    return TargetSlices(("head", "tail", "unseen"), legend, value_of)


def by_mention(cases: Sequence[RankingCase]) -> TargetSlices:
    mentioned = {case.id: case.mentioned for case in cases}
    legend = "Mentioned: the target occurs earlier in its dialogue. New: it does not."
    return TargetSlices(
        ("mentioned", "new"), legend, lambda id, target: "mentioned" if target in mentioned[id] else "new"
    )


TARGET_SLICES: Mapping[str, Callable[[Sequence[RankingCase]], TargetSlices]] = {
    "popularity": by_popularity,
    "mentioned": by_mention,
}
