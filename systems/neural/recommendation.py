"""Recommenders that read entities as prompts, and score the graph's nodes."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from ...datasets import TrainingData
from ..base import Context
from .batching import pad
from .graph import EntityTable, entity_table, mentioned_nodes
from .items import popularity_bias
from .ranker import Case, Ranker, X
from .runtime import full_precision
from .settings import Candidates, Readout, Schedule
from .training import train


class Recommender(Ranker[X]):
    """Scores are user vector · entity vectors.

    An entity's vector is `project(entities(node))`. The projection is applied to the user instead, which gives
    the same scores without widening every candidate.
    """

    entities: nn.Module
    project: nn.Linear

    def __init__(self, data: TrainingData, readout: Readout) -> None:
        super().__init__(data)
        self.bias = popularity_bias(data) if readout.item_bias else 0.0
        self.items: Tensor
        self.register_buffer("items", torch.tensor([item.entity for item in data.catalogue]), persistent=False)
        self._item_vectors: Tensor | None = None

    def train(self, mode: bool = True) -> Self:
        """The items' vectors are kept from one `rank` to the next, until the mode is set again."""
        self._item_vectors = None
        return super().train(mode)

    @abstractmethod
    def prompt_entities(self, features: X) -> Sequence[int]: ...

    @abstractmethod
    def user(self, features: Sequence[X], entities: Tensor, mask: Tensor) -> Tensor:
        """[B, d], given the vectors [B, n, d] of each row's prompt entities and their mask [B, n]."""

    def item_scores(self, features: Sequence[X]) -> Tensor:
        return self.scores(features, self.items) + self.bias

    def scores(self, features: Sequence[X], candidates: Tensor) -> Tensor:
        """[B, C] for the nodes `candidates` [C]."""
        table = entity_table(self.entities, [self._prompt_nodes(features)[0], candidates])
        return self._scores(features, table, table[candidates])

    def fit_entities(
        self,
        name: str,
        rows: Sequence[tuple[X, Sequence[int]]],
        among: Candidates,
        schedule: Schedule,
        context: Context,
        folder: Path,
    ) -> None:
        """Pre-train on (features, nodes to predict)."""
        nodes = range(len(self._data.graph.entities)) if among == "all" else mentioned_nodes(self._data)
        places = {node: place for place, node in enumerate(nodes)}
        cases = [(features, [places[node] for node in wanted]) for features, wanted in rows]
        candidates = torch.tensor(nodes, device=self.items.device)

        def training_scores(batch: Sequence[Case[X]]) -> tuple[Tensor, float]:
            return self.scores([features for features, _ in batch], candidates), 0.0

        self.precompute([features for features, _ in rows])
        train(self, self._classification_objective(name, cases, training_scores, len(nodes)), schedule, context, folder)
        self.precompute([])

    def _scorer(self, features: Sequence[X], context: Context) -> Callable[[Sequence[X]], Tensor]:
        with context.stopwatch("graph"):
            if self._item_vectors is None:
                self._item_vectors = entity_table(self.entities, [self.items])[self.items]
            items, table = self._item_vectors, entity_table(self.entities, [self._prompt_nodes(features)[0]])
        return lambda batch: self._scores(batch, table, items) + self.bias

    def _scores(self, features: Sequence[X], table: EntityTable, candidates: Tensor) -> Tensor:
        nodes, mask = self._prompt_nodes(features)
        user = self.user(features, self.project(table[nodes]), mask)
        with full_precision(user):
            return user.float() @ self.project.weight @ candidates.float().T

    def _prompt_nodes(self, features: Sequence[X]) -> tuple[Tensor, Tensor]:
        return pad([self.prompt_entities(row) for row in features], self.items.device)
