"""The small Transformer that writes for the graph recommenders."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Query, TrainingData
from ...neural.batching import pad
from ...neural.tokens import Ids
from .graph_ranker import GraphRanker
from .layers import Layer
from .lexicon import UNKNOWN
from .settings import TransformerSettings
from .word_writer import State, WordWriter

_POSITION_SPREAD = 0.5
"""Half that of the word vectors once they are scaled by √d, so that the words count for more at first."""
_EPSILON = 1e-12


class Features(NamedTuple):
    context: Ids
    recommender: Any


class TransformerWriter(WordWriter[Features]):
    """The decoder attends to the frozen recommender's memories, then to the context."""

    memories: ClassVar[int] = 0

    def __init__(self, settings: TransformerSettings, recommender: GraphRanker[Any], data: TrainingData) -> None:
        super().__init__(settings, data)
        d, self._context_tokens = settings.width, settings.context_tokens
        self._recommender = [recommender]  # in a list, to keep it out of this module's weights
        self.words = nn.Parameter(torch.randn(len(self.lexicon), d) * d**-0.5)
        longest = max(settings.context_tokens, settings.response_tokens)
        self.positions = nn.Parameter(torch.randn(2, longest, d) * _POSITION_SPREAD)  # the encoder's, the decoder's
        self.widen = nn.ModuleList(
            nn.Sequential(nn.Linear(recommender.width, d), nn.LayerNorm(d)) for _ in range(self.memories)
        )
        self.encoder = nn.ModuleList(Layer(settings, 0) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(Layer(settings, self.memories + 1) for _ in range(settings.layers))
        self.encoded, self.decoded, self.drop = nn.LayerNorm(d), nn.LayerNorm(d), nn.Dropout(settings.dropout)

    @property
    def recommender(self) -> GraphRanker[Any]:
        return self._recommender[0]

    def features(self, queries: Sequence[Query]) -> list[Features]:
        pairs = zip(queries, self.recommender.features(queries), strict=True)
        return [Features(self.lexicon.context(query, self._context_tokens), theirs) for query, theirs in pairs]

    def length(self, features: Features) -> int:
        return len(features.context)

    def precompute(self, features: Sequence[Features]) -> None:
        self.recommender.precompute([row.recommender for row in features])

    def start(self, features: Sequence[Features]) -> State:
        """For each memory m, the context last: `vectors m`, `mask m`, `tokens m`, and `layer n m` for the decoder."""
        with torch.no_grad():
            memories = self.recommender.memories([row.recommender for row in features])
        parts = []
        for widen, (vectors, mask, names) in zip(self.widen, memories, strict=True):
            tokens, _ = pad([[*map(self.lexicon.first, row)] for row in names], self.device)
            parts.append((widen(vectors), mask, tokens))
        parts.append(self._encode([row.context for row in features]))

        state: State = {}
        for m, part in enumerate(parts):
            state |= {f"{name} {m}": value for name, value in zip(("vectors", "mask", "tokens"), part, strict=True)}
        for n, layer in enumerate(self.decoder):
            assert isinstance(layer, Layer)
            state |= {f"layer {n} {m}": value for m, value in enumerate(layer.remember([part[0] for part in parts]))}
        return state

    def step(self, tokens: Tensor, wanted: Tensor, state: State) -> Tensor:
        size, past = tokens.shape[1], state["past 0"].shape[1] if "past 0" in state else 0
        x = self._embed(tokens, self.positions[1, past : past + size])
        causal = torch.ones(1, size, past + size, dtype=torch.bool, device=self.device).tril(past)
        for n, layer in enumerate(self.decoder):
            memories = [(state[f"layer {n} {m}"], state[f"mask {m}"][:, None]) for m in range(self.memories + 1)]
            x, state[f"past {n}"] = layer(x, causal, state.get(f"past {n}"), memories)
        return self.logits(self.decoded(x), wanted, state)

    def logits(self, states: Tensor, wanted: Tensor, state: State) -> Tensor:
        """[N, V] for the `wanted` among the decoder's states [B, T, d]."""
        return F.linear(states[wanted], self.words).float()

    def _encode(self, contexts: Sequence[Ids]) -> tuple[Tensor, Tensor, Tensor]:
        """Positions count back from the context's end, so that its last turn is always in one place."""
        tokens, mask = pad([ids[::-1] for ids in contexts], self.device)
        x = self._embed(tokens, self.positions[0, : tokens.shape[1]])
        for layer in self.encoder:
            x, _ = layer(x, mask[:, None])
        return self.encoded(x), mask, tokens

    def _embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        x: Tensor = self.drop(F.embedding(tokens, self.words) * self.words.shape[1] ** 0.5 + positions)
        return x


class CopyingWriter(TransformerWriter):
    """One softmax covers the vocabulary and the memories' places. A place adds to the token that it names."""

    memories = 2
    copied: ClassVar[tuple[int, ...]] = (0, 1)
    """The memories to copy from. The context is the one after the recommender's."""

    def __init__(self, settings: TransformerSettings, recommender: GraphRanker[Any], data: TrainingData) -> None:
        super().__init__(settings, recommender, data)
        self.copy = nn.Linear(settings.width, settings.width)

    def logits(self, states: Tensor, wanted: Tensor, state: State) -> Tensor:
        vectors, tokens = (torch.cat([state[f"{name} {m}"] for m in self.copied], 1) for name in ("vectors", "tokens"))
        tokens = tokens[wanted.nonzero()[:, 0]]
        places = (self.copy(states) @ vectors.mT)[wanted].float() * states.shape[-1] ** -0.5  # [N, M]
        written = super().logits(states, wanted, state)  # [N, V]
        chances = torch.cat([written, places.masked_fill(tokens == UNKNOWN, -torch.inf)], 1).softmax(1)
        written, places = chances.split([written.shape[1], places.shape[1]], 1)
        return torch.log(written.scatter_add(1, tokens, places) + _EPSILON)
