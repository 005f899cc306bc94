"""What the recommenders over a knowledge graph share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ....datasets import MASK, Query, TrainingData
from ....datasets.dbpedia import label
from ...neural.graph import EntityTable
from ...neural.items import ItemScores
from ...neural.pooling import AttentionPooling
from ...neural.ranker import Ranker, X
from .graphs import FeaturelessRGCN, NodeEncoder, common_relations
from .settings import GraphSettings


class Memory(NamedTuple):
    """What a generator attends to, and copies from."""

    vectors: Tensor
    """[B, n, d]."""
    mask: Tensor
    names: Sequence[Sequence[str]]
    """The text that copying each writes."""


class GraphRanker(Ranker[X]):
    """KBRD's entity encoder, its pooling, and scores against the items' nodes."""

    def __init__(self, settings: GraphSettings, data: TrainingData) -> None:
        super().__init__(data)
        self.width, self._max_entities = settings.width, settings.max_entities
        edges = common_relations(data.graph, settings.relation_edges)
        self.entities: NodeEncoder = FeaturelessRGCN(len(data.graph.entities), edges, settings.width, settings.bases)
        self.pool_entities = AttentionPooling(settings.width)
        self.scores = ItemScores(data)
        self.items: Tensor
        self.register_buffer("items", torch.tensor([item.entity for item in data.catalogue]), persistent=False)
        self._item_nodes = {item.entity for item in data.catalogue}

    @abstractmethod
    def memories(self, features: Sequence[X]) -> Sequence[Memory]:
        """What the generator attends to, in its order."""

    def _entities(self, query: Query) -> list[int]:
        return query.entities[: self._max_entities]

    def _against_items(self, user: Tensor, table: EntityTable) -> Tensor:
        scores: Tensor = self.scores(user, table[self.items])
        return scores

    def _entity_memory(self, rows: Sequence[Sequence[int]]) -> Memory:
        graph = self._data.graph
        names = [[MASK if node in self._item_nodes else label(graph.entities[node]) for node in row] for row in rows]
        return Memory(*self.entities.table(rows).rows(rows), names)
