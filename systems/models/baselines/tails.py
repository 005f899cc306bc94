"""VRICR's candidate tails: the nodes that a dialogue's entities may turn out to be linked with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from ....datasets import TrainingData
from ....datasets.model import neighbours
from ...neural.batching import chunks
from ...neural.graph import mentioned_nodes
from ...sparse.incidence import incidence

_AT_ONCE = 256


class Tails:
    """The heads and their neighbours in the graph, then the nodes that training dialogues most often have with them."""

    def __init__(self, data: TrainingData, size: int, from_graph: int) -> None:
        self._size, self._from_graph = size, min(from_graph, size)
        held = [{node for turn in dialogue.turns for node in turn.entities} for dialogue in data.train]
        counts = Counter(node for nodes in held for node in nodes)
        self._neighbours = {
            node: sorted({*others}, key=lambda other: (-counts[other], other))[:from_graph]
            for node, others in neighbours(data.graph).items()
        }
        self._nodes = np.array(mentioned_nodes(data))
        self._places = {node: place for place, node in enumerate(self._nodes.tolist())}
        self._held = incidence([sorted(map(self._places.__getitem__, nodes)) for nodes in held], len(self._nodes))
        self._dialogues = {dialogue.id: number for number, dialogue in enumerate(data.train)}

    def __call__(self, heads: Sequence[list[int]], dialogues: Sequence[str]) -> Iterator[list[int]]:
        for part in chunks([*zip(heads, dialogues, strict=True)], _AT_ONCE):
            for (of_query, _), often in zip(part, self._co_occurring(part), strict=True):
                in_turn = chain(of_query, *zip_longest(*(self._neighbours.get(head, ()) for head in of_query)))
                near = [node for node in dict.fromkeys(in_turn) if node is not None][: self._from_graph]
                yield list(dict.fromkeys(near + often))[: self._size]

    def _co_occurring(self, part: Sequence[tuple[list[int], str]]) -> Iterator[list[int]]:
        """A training query's own dialogue is not counted, since it holds the answer."""
        places = [[self._places[node] for node in heads if node in self._places] for heads, _ in part]
        asked = incidence(places, len(self._nodes))
        shared = (asked @ self._held.T).tocsr()  # [queries, dialogues]
        own_dialogue = np.array([self._dialogues.get(dialogue, -1) for _, dialogue in part])
        shared.data *= shared.indices != own_dialogue.repeat(np.diff(shared.indptr))
        for counts in (shared @ self._held).toarray():
            least = np.partition(counts, -self._size)[-self._size] if len(counts) > self._size else 0
            frequent = np.flatnonzero(counts >= max(least, 1))
            yield self._nodes[frequent[np.argsort(-counts[frequent], kind="stable")[: self._size]]].tolist()
