"""The model of ReDial's paper (Li et al. 2018), as CRSLab has it: an autoencoder, and a hierarchical GRU."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Query, TrainingData
from ...neural.batching import pad, regroup
from ...neural.items import ItemLayer
from ...neural.ranker import Ranker
from ...neural.runtime import full_precision
from ...neural.tokens import Ids
from .lexicon import ITEM
from .settings import AutoencoderSettings, RecurrentSettings
from .word_writer import State, WordWriter

_INITIAL_SPREAD = 0.1


class Autoencoder(Ranker[list[int]]):
    """scores = W' (sigmoid(W r + b) − ½) + b', where r [items] marks the items that the dialogue has mentioned."""

    def __init__(self, settings: AutoencoderSettings, data: TrainingData) -> None:
        super().__init__(data)
        self._places = {item.id: place for place, item in enumerate(data.catalogue)}
        self.encoder = nn.Parameter(torch.randn(len(data.catalogue), settings.hidden) * _INITIAL_SPREAD)
        self.bias = nn.Parameter(torch.zeros(settings.hidden))
        self.decoder = ItemLayer(settings.hidden, data)

    def features(self, queries: Sequence[Query]) -> list[list[int]]:
        return [[self._places[item] for item in query.items] for query in queries]

    def item_scores(self, features: Sequence[list[int]]) -> Tensor:
        places, real = pad(features, self.bias.device)
        hidden = F.embedding_bag(places, self.encoder, mode="sum", per_sample_weights=real.float()) + self.bias
        # Centring the units changes only what the output's bias means, and lets them learn from the first step.
        scores: Tensor = self.decoder(hidden.sigmoid() - 0.5)
        return scores


class HierarchicalGRU(WordWriter[list[Ids]]):
    """One GRU reads each turn, another the turns, and a third writes. A switch chooses a word or the item mask."""

    def __init__(self, settings: RecurrentSettings, data: TrainingData) -> None:
        super().__init__(settings, data)
        self._settings, d = settings, settings.width
        self.words, self.drop = nn.Embedding(len(self.lexicon), d), nn.Dropout(settings.dropout)
        self.turns, self.dialogue = nn.GRU(d, d, batch_first=True), nn.GRU(d, d, batch_first=True)
        self.decoder = nn.GRU(2 * d, d, batch_first=True)
        self.out, self.switch = nn.Linear(d, len(self.lexicon)), nn.Linear(2 * d, 1)

    def features(self, queries: Sequence[Query]) -> list[list[Ids]]:
        turns, limit = self._settings.turns, self._settings.turn_tokens
        return [[(ids[0], *ids[1:][-limit:]) for ids in map(self.lexicon.turn, q.turns[-turns:])] for q in queries]

    def length(self, features: list[Ids]) -> int:
        return len(features)

    def start(self, features: Sequence[list[Ids]]) -> State:
        tokens, real = pad([ids for row in features for ids in row], self.device)
        turns = _last(self.turns, self.drop(self.words(tokens)), real)
        context = _last(self.dialogue, *regroup(turns, map(len, features)))
        return {"context": context, "hidden": context}

    def step(self, tokens: Tensor, wanted: Tensor, state: State) -> Tensor:
        context = state["context"][:, None].expand(-1, tokens.shape[1], -1)
        with full_precision(context):
            states, last = self.decoder(torch.cat([self.drop(self.words(tokens)), context], -1), state["hidden"][None])
        state["hidden"], states = last[0], self.drop(states[wanted])
        switch = self.switch(torch.cat([states, context[wanted]], -1)).float()
        item = torch.arange(len(self.lexicon), device=self.device) == ITEM
        words = self.out(states).float().masked_fill(item, -torch.inf).log_softmax(1)
        return torch.where(item, F.logsigmoid(switch), words + F.logsigmoid(-switch))


def _last(gru: nn.GRU, vectors: Tensor, mask: Tensor) -> Tensor:
    """The state after each row's last real vector."""
    with full_precision(vectors):
        states: Tensor = gru(vectors)[0]
    return states.take_along_dim(mask.sum(1)[:, None, None] - 1, 1)[:, 0]
