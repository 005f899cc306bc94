"""The order in which a system is asked, so that no query shows it the answer to another."""

import heapq
from collections import deque
from collections.abc import Sequence

from .examples import Query


def ordered_batches(queries: Sequence[Query], size: int) -> list[list[int]]:
    """Cut queries into batches, each to be answered before the next is asked.

    A later query of a dialogue holds the answer to an earlier one. So a batch has at most one query of a dialogue, and
    a dialogue's queries come shortest first, those of one length in their given order. Each batch draws on the
    dialogues with the most queries left, which gives the fewest batches possible (Hu, 1961).

    Args:
        queries: In any order.
        size: The most queries in a batch.

    Returns:
        For each batch, its places in `queries`, ascending.
    """
    if size < 1:
        raise ValueError(f"A batch must hold at least one query, not {size}.")
    waiting: dict[str, deque[int]] = {}
    for place in sorted(range(len(queries)), key=lambda place: len(queries[place].turns)):
        waiting.setdefault(queries[place].dialogue, deque()).append(place)
    longest_first = [(-len(places), places[0], places) for places in waiting.values()]
    heapq.heapify(longest_first)
    batches = []
    while longest_first:
        drawn = [heapq.heappop(longest_first)[-1] for _ in range(min(size, len(longest_first)))]
        batches.append(sorted(places.popleft() for places in drawn))
        for places in filter(None, drawn):
            heapq.heappush(longest_first, (-len(places), places[0], places))
    return batches
