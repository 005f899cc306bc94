"""A torch recommender: the mean vector of the entities mentioned so far, against each item's.

bench run --systems examples/graph_recommender.py:GraphRecommender --set training.lr=0.003
"""

from collections.abc import Sequence

import torch

from crsbench.datasets import Query, TrainingData
from crsbench.systems import Context
from crsbench.systems.neural import GraphEncoder, ItemScores, NeuralSettings, NeuralSystem, Ranker, pad


class MeanOfEntities(Ranker[list[int]]):
    def __init__(self, data: TrainingData) -> None:
        super().__init__(data)
        self.graph, self.scores = GraphEncoder(data.graph, width=64), ItemScores(data)
        self.item_nodes = [item.entity for item in data.catalogue]

    def features(self, queries: Sequence[Query]) -> list[list[int]]:
        return [query.entities for query in queries]

    def item_scores(self, features: Sequence[list[int]]) -> torch.Tensor:
        nodes, mask = pad(features, self.device)  # [B, n]
        user = (self.graph(nodes) * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)  # [B, d]
        return self.scores(user, self.graph(torch.tensor(self.item_nodes, device=self.device)))


class GraphRecommender(NeuralSystem[NeuralSettings]):
    tasks = ("recommend",)
    needs_graph = True

    def ranker(self, data: TrainingData, context: Context) -> MeanOfEntities:
        return MeanOfEntities(data)
