"""TREA (Li et al. 2023): the dialogue's entities as a tree, whose branches are lines of reasoning."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ....datasets import Query, TrainingData
from ...neural.batching import regroup
from ...neural.graph import EntityTable
from ...neural.pooling import AttentionPooling, Gate
from ...neural.ranker import Case
from .concepts import TwoGraphRanker
from .settings import TreeSettings


class Features(NamedTuple):
    entities: list[int]
    words: list[int]
    branches: list[list[int]]
    current_entities: list[int]
    """The entities of the last turn."""
    current_words: list[int]


def branches(mentioned: Sequence[int], linked: Collection[tuple[int, int]]) -> list[list[int]]:
    """The paths from the root to each leaf. A node hangs under the latest of its neighbours, or else the root."""
    paths: dict[int, list[int]] = {}
    for node in dict.fromkeys(mentioned):
        above = (paths[old] for old in reversed(paths) if (old, node) in linked or (node, old) in linked)
        paths[node] = [*next(above, []), node]
    inner = {path[-2] for path in paths.values() if len(path) > 1}
    return [path for node, path in paths.items() if node not in inner]


def isolation_loss(vectors: Tensor, mask: Tensor) -> Tensor:
    """The squared cosines between a row's branches [B, n, d], summed, and averaged over rows."""
    unit = F.normalize(vectors.float(), dim=-1) * mask[..., None]
    return (unit @ unit.mT).float().triu(1).square().sum() / len(vectors)


def alignment_loss(entities: Tensor, words: Tensor) -> Tensor:
    """Pulls a row's two summaries [B, d] together, and pushes them from the other rows'."""
    cosines = (F.normalize(entities.float(), dim=-1) @ F.normalize(words.float(), dim=-1).T).float()
    positives, rows = cosines.diagonal(), len(cosines)
    others = cosines.relu().sum() - positives.relu().sum()
    return (1 - positives).sum() / max(rows, 1) + others / max(rows * (rows - 1), 1)


class TREARanker(TwoGraphRanker[Features]):
    """The user [B, d] is a gate between the pooled branches of the tree and the last turn's words and entities.

    The loss is the items' cross-entropy plus the weighted `isolation_loss` and `alignment_loss`.
    """

    def __init__(self, settings: TreeSettings, data: TrainingData) -> None:
        super().__init__(settings, data)
        self._settings, d = settings, settings.width
        self._linked = {(head, tail) for head, _, tail in data.graph.edges}
        self.pool_branch, self.pool_tree = AttentionPooling(d), AttentionPooling(d)
        self.branch_gate, self.turn_gate, self.user_gate = Gate(d), Gate(d), Gate(d)

    def features(self, queries: Sequence[Query]) -> list[Features]:
        return [self._features(query, query._replace(turns=query.turns[-1:])) for query in queries]

    def item_scores(self, features: Sequence[Features]) -> Tensor:
        return self._read(features)[0]

    def training_scores(self, cases: Sequence[Case[Features]]) -> tuple[Tensor, Tensor]:
        scores, isolation, alignment = self._read([row for row, _ in cases])
        return scores, self._settings.isolation * isolation + self._settings.alignment * alignment

    def _features(self, query: Query, last: Query) -> Features:
        paths = branches([node for turn in query.turns for node in turn.entities], self._linked)
        kept = [path[-self._settings.branch_length :] for path in paths[-self._settings.branches :]]
        current = self._entities(last), self._words(last.turns)
        return Features(self._entities(query), self._words(query.turns), kept, *current)

    def _read(self, features: Sequence[Features]) -> tuple[Tensor, Tensor, Tensor]:
        """The items' scores, the isolation loss and the alignment loss."""
        nodes, concepts = [row.current_entities for row in features], [row.current_words for row in features]
        table = self.entities.table([*nodes, *(path for row in features for path in row.branches)], self.items)
        entities = self.pool_entities(*table.rows(nodes))
        words = self.pool_words(*self.words.table(concepts).rows(concepts))
        pooled, mask = self._branches(features, table)
        tree = self.pool_tree(self.branch_gate(pooled, entities[:, None].expand_as(pooled)), mask)
        user = self.user_gate(tree, self.turn_gate(words, entities))
        both = torch.tensor([bool(row.current_entities and row.current_words) for row in features], device=mask.device)
        return (
            self._against_items(user, table),
            isolation_loss(pooled, mask),
            alignment_loss(entities[both], words[both]),
        )

    def _branches(self, features: Sequence[Features], table: EntityTable) -> tuple[Tensor, Tensor]:
        """Each branch pooled [B, n, d], and the mask [B, n]."""
        pooled = self.pool_branch(*table.rows([path for row in features for path in row.branches] or [[]]))
        return regroup(pooled, (len(row.branches) for row in features))
