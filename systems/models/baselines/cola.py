"""An approximation of COLA (Lin et al. 2023), which has no released code: KGSF with two collaborative parts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ....datasets import Query, TrainingData
from ...neural.graph import EntityTable
from ...neural.pooling import AttentionPooling, Gate
from ...sparse.bm25 import BM25
from .graphs import FeaturelessRGCN, NodeEncoder
from .kgsf import FusedRanker
from .settings import CollaborativeSettings


class Features(NamedTuple):
    entities: list[int]
    words: list[int]
    retrieved: list[int]
    """The entities of similar training dialogues."""


class WithInteractions(NodeEncoder):
    """Adds to an item's vector one from the graph of training dialogues and their items, related by who spoke."""

    def __init__(self, knowledge: NodeEncoder, settings: CollaborativeSettings, data: TrainingData) -> None:
        super().__init__(knowledge.size)
        nodes = {item.id: item.entity for item in data.catalogue}
        places = {node: place for place, node in enumerate(sorted({*nodes.values()}))}
        edges = [
            (len(places) + number, int(turn.speaker == "seeker"), places[nodes[item]])
            for number, dialogue in enumerate(data.train)
            for turn in dialogue.turns
            for item in turn.items
        ]
        self.knowledge = knowledge
        self.interactions = FeaturelessRGCN(len(places) + len(data.train), edges, settings.width, settings.bases)
        self.places: Tensor
        self.register_buffer("places", torch.tensor([places.get(n, -1) for n in range(self.size)]), persistent=False)

    def forward(self, nodes: Tensor) -> Tensor:
        places = self.places[nodes]
        (items,) = (places >= 0).nonzero().T
        vectors: Tensor = self.knowledge(nodes).index_add(0, items, self.interactions(places[items]))
        return vectors


class COLARanker(FusedRanker[Features]):
    """KGSF, with items from `WithInteractions`, and with similar dialogues' entities gated into the pooled ones."""

    def __init__(self, settings: CollaborativeSettings, data: TrainingData) -> None:
        super().__init__(settings, data)
        self.entities = WithInteractions(self.entities, settings, data)
        self.pool_retrieved, self.retrieved_gate = AttentionPooling(settings.width), Gate(settings.width)
        self._similar = settings.similar_dialogues
        self._documents = [[node for turn in dialogue.turns for node in turn.entities] for dialogue in data.train]
        self._index = BM25(self._documents)

    def features(self, queries: Sequence[Query]) -> list[Features]:
        mentioned = [self._entities(query) for query in queries]
        nearest = self._index.nearest(mentioned, min(self._similar + 1, len(self._documents)))
        return [
            Features(entities, self._words(query.turns), self._retrieved(query, {*entities}, similar))
            for query, entities, similar in zip(queries, mentioned, nearest, strict=True)
        ]

    def _retrieved(self, query: Query, entities: set[int], nearest: Iterable[int]) -> list[int]:
        """The similar dialogues' entities. The query's own dialogue is left out, since it holds the answer."""
        others = [self._documents[number] for number in nearest if self._data.train[number].id != query.dialogue]
        similar = [nodes for nodes in others if entities.intersection(nodes)][: self._similar]
        return list(dict.fromkeys(node for nodes in similar for node in nodes))[: self._max_entities]

    def _entity_summary(self, features: Sequence[Features], table: EntityTable) -> Tensor:
        retrieved = self.pool_retrieved(*table.rows([row.retrieved for row in features]))
        summary: Tensor = self.retrieved_gate(super()._entity_summary(features, table), retrieved)
        return summary
