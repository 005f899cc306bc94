"""Semantic fusion of words and entities, and the prompts made from it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Graph, Query
from ...neural.encoder import FrozenStates
from ...neural.graph import GraphEncoder
from ...neural.language_model import LanguageModel
from ...neural.pooling import masked_softmax
from ...neural.tokens import Ids
from .settings import FusionSettings


class Features(NamedTuple):
    context: Ids
    """The dialogue in the language model's tokens."""
    words: Ids
    """The dialogue in the encoder's tokens."""
    entities: list[int]


class ResidualMLP(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, width))

    def forward(self, vectors: Tensor) -> Tensor:
        out: Tensor = vectors + self.mlp(vectors)
        return out


class EntityEncoder(nn.Module):
    """An R-GCN with a residual, then a residual MLP."""

    def __init__(self, graph: Graph, width: int) -> None:
        super().__init__()
        self.graph = GraphEncoder(graph, width)
        self.mlp = ResidualMLP(width)

    def forward(self, nodes: Tensor) -> Tensor:
        out: Tensor = self.mlp(self.graph(nodes) + F.embedding(nodes, self.graph.embeddings))
        return out


class Fusion(nn.Module):
    """Tokens T and entities E attend to each other through the affinity T·W·Eᵀ/d."""

    def __init__(self, encoder_width: int, width: int) -> None:
        super().__init__()
        self.tokens = nn.Sequential(ResidualMLP(encoder_width), nn.Linear(encoder_width, width))
        self.w = nn.Linear(width, width, bias=False)

    def entity_prompts(self, states: Tensor, token_mask: Tensor, entities: Tensor) -> Tensor:
        """Ẽ [B, n, d]: each entity plus its attention over the tokens."""
        tokens, affinity = self._affinity(states, entities)
        return entities + masked_softmax(affinity.mT, token_mask[:, None]) @ tokens

    def token_prompts(self, states: Tensor, entities: Tensor, entity_mask: Tensor) -> Tensor:
        """T̃ [B, L, d]: each token plus its attention over the entities, if there are any."""
        tokens, affinity = self._affinity(states, entities)
        return tokens + masked_softmax(affinity, entity_mask[:, None]) @ entities

    def _affinity(self, states: Tensor, entities: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.tokens(states)  # [B, L, d]
        return tokens, tokens @ self.w(entities).mT / tokens.shape[-1]  # [B, L, n]


class DeepPrompt(nn.Module):
    """Puts the task's prefix before the prompts, and turns each into keys and values for every layer."""

    def __init__(self, width: int, layers: int, prefix_length: int) -> None:
        super().__init__()
        self.prefix = nn.Parameter(torch.randn(prefix_length, width)) if prefix_length else None
        self.prefix_mlp = ResidualMLP(width) if prefix_length else None
        self.mlp = ResidualMLP(width)
        self.layers = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(layers))

    def forward(self, prompts: Tensor, mask: Tensor) -> tuple[list[Tensor], Tensor]:
        """The keys and values of each layer [B, P, 2d], and the mask [B, P]."""
        pairs = self._keys_and_values(prompts)
        if self.prefix_mlp is None:
            return pairs, mask
        shared = self._keys_and_values(self.prefix_mlp(self.prefix))  # once, for the whole batch
        pairs = [
            torch.cat([first.expand(len(mask), -1, -1), rest], 1) for first, rest in zip(shared, pairs, strict=True)
        ]
        return pairs, F.pad(mask, (len(shared[0]), 0), value=True)

    def _keys_and_values(self, vectors: Tensor) -> list[Tensor]:
        hidden = self.mlp(vectors)
        return [layer(hidden) for layer in self.layers]


class WithFusedPrompts:
    """The parts that the generator and the recommender share. Their names agree, so both load the pre-training's."""

    lm: LanguageModel

    def _add_prompt_layers(
        self, settings: FusionSettings, words: FrozenStates, graph: Graph, context_tokens: int, prefix_length: int
    ) -> None:
        self.words, self._context_tokens, self._max_entities = words, context_tokens, settings.max_entities
        self.entities: nn.Module = EntityEncoder(graph, settings.entity_width)
        self.project = nn.Linear(settings.entity_width, self.lm.width, bias=False)
        self.fusion = Fusion(words.encoder.width, self.lm.width)
        self.prompt = DeepPrompt(self.lm.width, self.lm.layers, prefix_length)

    def features(self, queries: Sequence[Query]) -> list[Features]:
        return [
            Features(
                self.lm.context_ids(query, self._context_tokens),
                self.words.encoder.ids(query.turns),
                query.entities[: self._max_entities],
            )
            for query in queries
        ]

    def length(self, features: Features) -> int:
        return len(features.context)

    def precompute(self, features: Sequence[Features]) -> None:
        self.words.precompute([row.words for row in features], "unicrs: encoder")
