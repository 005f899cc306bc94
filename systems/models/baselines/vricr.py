"""VRICR (Zhang et al. 2023): the edges that matter to a dialogue are latent, and inferred by a variational model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Query, TrainingData
from ...base import Context
from ...neural.batching import pad
from ...neural.encoder import FrozenStates, TextEncoder
from ...neural.graph import EntityTable, both_ways
from ...neural.ranker import Case
from ...neural.settings import ItemSchedule
from ...neural.tokens import Ids
from ...neural.training import Objective
from .graph_ranker import GraphRanker, Memory
from .settings import VariationalSettings
from .tails import Tails
from .transformer import CopyingWriter

HOT, COLD = 5.0, 0.05
"""The Gumbel-softmax's first and last temperature."""
_EPSILON = 1e-9
_NOISE_MARGIN = 1e-6
"""Uniform noise is kept this far from 0 and 1, so that its logit is finite."""


class Features(NamedTuple):
    heads: list[int]
    tails: list[int]
    context: Ids


class EdgeClassifier(nn.Module):
    """An MLP over a head, a tail, some conditions, and their products.

    Its first layer is a sum of parts, so that only head × tail is computed for every pair.
    """

    def __init__(self, width: int, hidden: int, conditions: int) -> None:
        super().__init__()
        self.head, self.tail = (nn.Linear((1 + conditions) * width, hidden, bias=False) for _ in range(2))
        self.conditions = nn.Linear(conditions * width, hidden)
        self.pair, self.out = nn.Linear(width, hidden, bias=False), nn.Linear(hidden, 1)

    def forward(self, heads: Tensor, tails: Tensor, *conditions: Tensor) -> Tensor:
        """Logits [B, H, T], from [B, H, d], [B, T, d] and each condition [B, d]."""
        h, t = (torch.cat([nodes, *(nodes * c[:, None] for c in conditions)], -1) for nodes in (heads, tails))
        pairs = torch.einsum("bhkd,btd->bthk", heads[:, :, None] * self.pair.weight, tails)
        by_head = self.head(h) + self.conditions(torch.cat(conditions, -1))[:, None]
        logits: Tensor = self.out((pairs + by_head[:, None] + self.tail(t)[:, :, None]).relu_())
        return logits[..., 0].mT.float()


def bernoulli_kl(q: Tensor, p: Tensor) -> Tensor:
    """KL(q ‖ p) for each pair of logits."""
    return q.sigmoid() * (q - p) - F.softplus(q) + F.softplus(p)


class _Subgraph(NamedTuple):
    table: EntityTable
    heads: Tensor
    """Nodes [B, H]."""
    tails: Tensor
    """Nodes [B, T]."""
    real: Tensor
    """[B, H, T]."""
    inputs: tuple[Tensor, Tensor, Tensor]
    """The classifiers': heads, tails and the context."""


class VRICRRanker(GraphRanker[Features]):
    """The prior p(edge | context) joins H heads, the dialogue's entities, to T candidate tails: logits [B, H, T].

    Training draws the edges from the posterior q(edge | context, target), by the Gumbel-softmax. Its loss is the items'
    cross-entropy + `kl` · KL(q ‖ p) + `reconstruction` · the prior's cross-entropy with the graph's own edges.
    """

    def __init__(self, settings: VariationalSettings, data: TrainingData, context: Context) -> None:
        super().__init__(settings, data)
        self._settings, d = settings, settings.width
        self._tails = Tails(data, settings.tails, settings.graph_tails)
        encoder = TextEncoder(
            settings.encoder, context, layers=settings.encoder_layers, tokens=settings.context_tokens, frozen=True
        )
        self.contexts = FrozenStates(encoder, context, slice(1))
        self.narrow, self.norm = nn.Linear(encoder.width, d), nn.LayerNorm(d)
        self.prior, self.posterior = (EdgeClassifier(d, settings.hidden, conditions) for conditions in (1, 2))
        _, heads, tails = both_ways(data.graph.edges)
        self.links: Tensor
        self.register_buffer("links", self._codes(heads, tails).unique(), persistent=False)
        self.temperature, self._refining = HOT, True

    def features(self, queries: Sequence[Query]) -> list[Features]:
        heads = [self._entities(query) for query in queries]
        tails = self._tails(heads, [query.dialogue for query in queries])
        return [*map(Features, heads, tails, (self.contexts.encoder.ids(query.turns) for query in queries))]

    def length(self, features: Features) -> int:
        return len(features.heads)

    def precompute(self, features: Sequence[Features]) -> None:
        self.contexts.precompute([row.context for row in features], "vricr: encoder")

    def pretrain(self, name: str, schedule: ItemSchedule, context: Context, folder: Path) -> None:
        """KBRD's loss, while the prior learns the graph's own edges."""
        self._refining = False
        self.fit_items(name, schedule, context, folder)
        self._refining = True

    def objective(
        self, name: str, cases: Sequence[Case[Features]], smoothing: float = 0.0
    ) -> Objective[Case[Features]]:
        def anneal(done: float) -> None:
            self.temperature = HOT * (COLD / HOT) ** done

        return replace(super().objective(name, cases, smoothing), anneal=anneal)

    def item_scores(self, features: Sequence[Features]) -> Tensor:
        graph = self._subgraph(features)
        return self._scores(graph, self.prior(*graph.inputs).sigmoid())

    def training_scores(self, cases: Sequence[Case[Features]]) -> tuple[Tensor, Tensor]:
        graph = self._subgraph([row for row, _ in cases])
        prior = self.prior(*graph.inputs)
        known = torch.isin(self._codes(graph.heads[:, :, None], graph.tails[:, None]), self.links)
        losses = self._settings.reconstruction * F.binary_cross_entropy_with_logits(
            prior, known.float(), reduction="none"
        )
        edges = prior
        if self._refining:
            places, real = pad([wanted for _, wanted in cases], prior.device)
            target = (graph.table[self.items[places]] * real[..., None]).sum(1)
            # As a change to the prior's logits. One that starts apart from them gives a KL that swamps the rest.
            posterior = prior + self.posterior(*graph.inputs, self.norm(target))
            losses = losses + self._settings.kl * bernoulli_kl(posterior, prior)
            noise = torch.rand_like(posterior).logit(_NOISE_MARGIN)
            edges = ((posterior + noise) / self.temperature).sigmoid()
        return self._scores(graph, edges), (losses * graph.real).sum() / graph.real[:, :, 0].sum().clamp(min=1)

    def memories(self, features: Sequence[Features]) -> Sequence[Memory]:
        graph = self._subgraph(features)
        weights = self._tail_weights(graph, self.prior(*graph.inputs).sigmoid())
        orders = weights.argsort(dim=1, descending=True, stable=True).tolist()
        chosen = [
            [row.tails[place] for place in order if place < len(row.tails)][: self._settings.chosen_tails]
            for row, order in zip(features, orders, strict=True)
        ]
        return self._entity_memory([row.heads for row in features]), self._entity_memory(chosen)

    def _subgraph(self, features: Sequence[Features]) -> _Subgraph:
        heads, real_heads = pad([row.heads for row in features], self.items.device)
        tails, real_tails = pad([row.tails for row in features], self.items.device)
        table = self.entities.table((), self.items, heads, tails)
        context = self.narrow(self.contexts([row.context for row in features])[0][:, 0])
        inputs = self.norm(table[heads]), self.norm(table[tails]), context.float()
        return _Subgraph(table, heads, tails, real_heads[:, :, None] & real_tails[:, None], inputs)

    def _scores(self, graph: _Subgraph, edges: Tensor) -> Tensor:
        """log P, where P mixes the softmax over items with the weights of the tails that are items."""
        table = graph.table
        if not self._refining:
            return self._against_items(self.pool_entities(table[graph.heads], graph.real[:, :, 0]), table)
        weights = self._tail_weights(graph, edges)
        chances = self._against_items((weights[..., None] * table[graph.tails]).sum(1), table).softmax(1)
        nodes, places = torch.cat([self.items, graph.tails.flatten()]).unique(return_inverse=True)
        of_items, of_tails = places.split([len(self.items), graph.tails.numel()])
        pointed = weights.new_zeros(len(weights), len(nodes)).scatter_add(1, of_tails.view_as(weights), weights)
        pointed = pointed.gather(1, of_items.expand(len(weights), -1))
        return (torch.lerp(chances, pointed, self._settings.tail_share) + _EPSILON).log()

    @staticmethod
    def _tail_weights(graph: _Subgraph, edges: Tensor) -> Tensor:
        """[B, T]: each tail's mean edge value, as a share of the row's."""
        values = (edges * graph.real).sum(1)
        return values / (values.sum(1, keepdim=True) + _EPSILON)

    def _codes(self, heads: Tensor, tails: Tensor) -> Tensor:
        return heads * self.entities.size + tails


class VRICRWriter(CopyingWriter):
    copied = (0, 1, 2)
