"""The protocols of `recommend`: which targets count, in which ranking they are looked for, and how deep."""

from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

from ....core.digest import digest
from ....datasets.model import Speaker
from ....metrics import RankingCase
from ....metrics.base import Unscorable
from ....metrics.ranking.accuracy import ranks_of
from ....systems.base import DEFAULT_DEPTH
from ..base import Line, Protocol, Scored, StoredRun
from .filters import filters_fingerprint, remarks_on_filters, with_filters

PROTOCOLS: dict[Protocol, str] = {
    "standard": "the recommender's items, repeats included",
    "novel": "only items not yet mentioned",
    "paper": "the turns behind DCRS's table",
}
_FEWEST_LEFT = 50
"""Of a ranking of full depth, under `novel`."""


def scored_targets(label: Line, protocol: str, paper_speakers: Sequence[Speaker]) -> list[str]:
    """The example's targets that count. It has none if the protocol leaves it out."""
    if label["speaker"] not in (paper_speakers if protocol == "paper" else ("recommender",)):
        return []
    targets: list[str] = label["targets"]
    return [target for target in targets if target not in label["mentioned"]] if protocol == "novel" else targets


def depth_of(run: StoredRun) -> int:
    """What the system was asked for or, failing that, the most common length of its lists for the recommender's turns.

    An empty list says nothing about the depth. Of two lengths that are as common, the greater is taken. Where bad
    replies leave every list empty, the run scores 0 at the usual depth.
    """
    if run.depth:
        return run.depth
    sizes = [len(line["items"]) for line in run.lines]
    offered = [size for label, size in zip(run.labels, sizes, strict=True) if label["speaker"] == "recommender"]
    lengths = Counter(filter(None, offered if any(offered) else sizes))
    if not lengths and any(line.get("usage", {}).get("bad_replies") for line in run.lines):
        return DEFAULT_DEPTH
    if not lengths:
        raise Unscorable("every ranking is empty")
    return max(lengths, key=lambda length: (lengths[length], length))


def apply_protocol(run: StoredRun, protocol: str) -> Scored[RankingCase]:
    """Raises `Unscorable` if the run lacks turns that the protocol needs, or has no target under it."""
    if protocol == "paper" and run.recommender_only and "seeker" in run.paper_speakers:
        raise Unscorable("it has predictions for the recommender's turns only")
    catalogue, cases, examples, lengths = run.items, [], [], []
    for label, line in zip(run.labels, run.lines, strict=True):
        targets = scored_targets(label, protocol, run.paper_speakers)
        if not targets:
            continue
        id, mentioned, ranking = label["id"], label["mentioned"], line["items"]
        lengths.append(len(ranking))
        removed = set(mentioned) if protocol == "novel" else set()
        if removed:
            ranking = list(filterfalse(removed.__contains__, ranking))
        ranks, usage = ranks_of(targets, ranking), line.get("usage")
        case = RankingCase(id, label["dialogue"], ranking, targets, ranks, mentioned, catalogue, label["turn"], usage)
        cases.append(with_filters(case, label))
        examples.append((id, targets, sorted(removed)))
    if not cases:
        raise Unscorable("the examples have no target under this protocol")

    depth = min(depth_of(run), len(catalogue))
    remarks = remarks_on_filters(cases)
    if short := sum(length < depth for length in lengths):
        remarks.append(
            f"Rankings with fewer than {depth} items, which miss in their empty places: {short:,} of {len(cases):,}."
        )
    shortest_list = None
    if protocol == "novel" and depth < len(catalogue):  # a ranking of the whole catalogue stays whole
        shortest_list = _places_left(cases, lengths, depth)
    if shortest_list is not None and shortest_list < depth < DEFAULT_DEPTH:
        remarks.append(
            f"Under {protocol}, the rankings of depth {depth} lose their mentioned items, and are scored as they are "
            f"left, with as few as {shortest_list} places."
        )
        shortest_list = None
    return Scored(
        cases,
        n=sum(len(case.targets) for case in cases),
        fingerprint=digest(examples, sorted(catalogue), *filters_fingerprint(cases)),
        options="mean:targets",
        remarks=remarks,
        depth=depth if depth < len(catalogue) else None,
        shortest_list=shortest_list,
        shared=digest(sorted(catalogue)),
    )


def _places_left(cases: Sequence[RankingCase], lengths: Sequence[int], depth: int) -> int:
    """The fewest places that a list keeps once its mentioned items are out. `lengths` are those before."""
    fewest = depth
    for case, length in zip(cases, lengths, strict=True):
        left = max(length, depth) - (length - len(case.ranking))
        if left < _FEWEST_LEFT and depth >= DEFAULT_DEPTH:
            needed = min(_FEWEST_LEFT, len(case.catalogue) - len(case.mentioned))
            if left < needed:
                raise Unscorable(f"the ranking for {case.id} is left with {left} items, and {needed} are needed")
        fewest = min(fewest, left)
    return fewest
