"""KGSF (Zhou et al. 2020): entities and words, brought into one space by mutual information, then gated."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....datasets import Query, TrainingData
from ...base import Context
from ...neural.graph import EntityTable, mentioned_nodes
from ...neural.pooling import Gate
from ...neural.ranker import Case, cross_entropy
from ...neural.settings import Schedule
from ...neural.training import Objective, sample_examples, train
from .concepts import M, TwoGraphRanker
from .settings import MutualInformationSettings


class Features(NamedTuple):
    entities: list[int]
    words: list[int]


class FusedRanker(TwoGraphRanker[M]):
    """The user is p_u = β · n + (1 − β) · v [B, d]: a gate β between the pooled entities n and the pooled words v.

    The loss is the items' cross-entropy plus `mutual_information` times `information_loss`.
    """

    def __init__(self, settings: MutualInformationSettings, data: TrainingData) -> None:
        super().__init__(settings, data)
        self._information_weight = settings.mutual_information
        self.gate, self.predictor = Gate(settings.width), nn.Linear(settings.width, settings.width)
        nodes = mentioned_nodes(data)
        self._places = {node: place for place, node in enumerate(nodes)}
        self.mentioned: Tensor
        self.register_buffer("mentioned", torch.tensor(nodes), persistent=False)

    def item_scores(self, features: Sequence[M]) -> Tensor:
        return self._scores(features, self._table(features), self._word_summary(features))

    def training_scores(self, cases: Sequence[Case[M]]) -> tuple[Tensor, Tensor]:
        features = [row for row, _ in cases]
        table, words = self._table(features), self._word_summary(features)
        information = self.information_loss(features, table, words)
        return self._scores(features, table, words), self._information_weight * information

    def pretrain(self, name: str, schedule: Schedule, context: Context, folder: Path) -> None:
        def loss(batch: list[M]) -> Tensor:
            return self.information_loss(batch, self._table(batch), self._word_summary(batch))

        queries = [
            e.query for e in sample_examples(self._data.train, "recommend", schedule, context) if e.query.entities
        ]
        train(self, Objective(name, self.features(queries), self.length, loss), schedule, context, folder)

    def information_loss(self, features: Sequence[M], table: EntityTable, words: Tensor) -> Tensor:
        """The words' summary picks out the context's entities, among all that training mentions."""
        scores = self.predictor(words) @ table[self.mentioned].T
        return cross_entropy(scores.float(), [[self._places[node] for node in row.entities] for row in features])

    def _entity_summary(self, features: Sequence[M], table: EntityTable) -> Tensor:
        summary: Tensor = self.pool_entities(*table.rows([row.entities for row in features]))
        return summary

    def _word_summary(self, features: Sequence[M]) -> Tensor:
        words = [row.words for row in features]
        summary: Tensor = self.pool_words(*self.words.table(words).rows(words))
        return summary

    def _scores(self, features: Sequence[M], table: EntityTable, words: Tensor) -> Tensor:
        return self._against_items(self.gate(self._entity_summary(features, table), words), table)

    def _table(self, features: Sequence[M]) -> EntityTable:
        return self.entities.table([row.entities for row in features], self.mentioned)


class KGSFRanker(FusedRanker[Features]):
    def features(self, queries: Sequence[Query]) -> list[Features]:
        return [Features(self._entities(query), self._words(query.turns)) for query in queries]
