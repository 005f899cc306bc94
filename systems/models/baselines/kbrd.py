"""KBRD (Chen et al. 2019): the pooled entities choose the item, and bias the generator's words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Query, TrainingData
from .graph_ranker import GraphRanker, Memory
from .settings import TransformerSettings
from .transformer import Features, TransformerWriter
from .word_writer import State

_BIAS_HIDDEN = 512


class KBRDRanker(GraphRanker[list[int]]):
    """P_rec = softmax(t_u Hᵀ + bias), where the user t_u [B, d] is self-attention over the mentioned entities."""

    def features(self, queries: Sequence[Query]) -> list[list[int]]:
        return [self._entities(query) for query in queries]

    def item_scores(self, features: Sequence[list[int]]) -> Tensor:
        table = self.entities.table(features, self.items)
        return self._against_items(self.pool_entities(*table.rows(features)), table)

    def user(self, features: Sequence[list[int]]) -> Tensor:
        u: Tensor = self.pool_entities(*self.entities.table(features).rows(features))
        return u

    def memories(self, features: Sequence[list[int]]) -> Sequence[Memory]:
        return ()


class KBRDWriter(TransformerWriter):
    """P_dialog = softmax(W o + b_u), with the vocabulary bias b_u = F(t_u) [B, V] from the frozen recommender."""

    def __init__(self, settings: TransformerSettings, recommender: KBRDRanker, data: TrainingData) -> None:
        super().__init__(settings, recommender, data)
        self._user = recommender.user
        self.bias = nn.Sequential(
            nn.Linear(recommender.width, _BIAS_HIDDEN), nn.ReLU(), nn.Linear(_BIAS_HIDDEN, len(self.lexicon))
        )

    def start(self, features: Sequence[Features]) -> State:
        with torch.no_grad():
            user = self._user([row.recommender for row in features])
        return super().start(features) | {"bias": self.bias(user).float()}

    def logits(self, states: Tensor, wanted: Tensor, state: State) -> Tensor:
        return super().logits(states, wanted, state) + F.embedding(wanted.nonzero()[:, 0], state["bias"])
