"""One member of the ensemble."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .bags import summed, table
from .candidates import Candidates, Places
from .rows import Batch
from .settings import HybridSettings
from .signals import SIGNALS
from .terms import Terms

_VIEW_DECAYS = (0.1, 0.6, 0.9)
"""A view is a weighted sum of the turns. At first, its weights fall by one of these factors for each turn back."""
_VIEWS = len(_VIEW_DECAYS)
_MENTION_COUNTS = 4
"""An item's number of mentions is embedded as one of this many values. Higher numbers share the last."""
_INITIAL_GATE = 0.3
"""Added to each signal's learned gate, so that the signals already rank the items before any training."""
_MEANING_SCALE, _HISTORY_SCALE, _REPEAT_SCALE = 3, 10, 3
"""Adam moves every weight by about the same step, so a part whose output is scaled up is learned that much faster."""


class Items(NamedTuple):
    """What one member has learned of the C items that are scored."""

    vectors: Tensor
    """[C, d]."""
    bias: Tensor
    """[C]."""


class Member(nn.Module):
    """score = user · item + gated signals + a score for repeating each mentioned item."""

    def __init__(self, terms: Terms, meanings: Tensor, candidates: Candidates, settings: HybridSettings) -> None:
        super().__init__()
        d, self._turns, self._tags = settings.width, settings.turns, terms.tags
        self._id_rows, self._id_scales = candidates.id_rows, candidates.id_scales[:, None] / 2
        self.ids, self.tags = table(int(self._id_rows.max()) + 1, d), table(terms.tags.shape[1], d)
        self._meanings, self.meaning = meanings, table(meanings.shape[1], d)
        self.words = table(len(terms.spoken), d)
        self.bias = nn.Parameter(torch.zeros(len(self.ids)))
        self.views = nn.Parameter((torch.tensor(_VIEW_DECAYS)[:, None] ** torch.arange(self._turns)).repeat(2, 1, 1))
        self.situation = table(2 * (self._turns + 1), d)
        self.history = table(2 * 2 * self._turns + _MENTION_COUNTS, d)
        self.drop = nn.Dropout(settings.dropout)
        self.mention = nn.Sequential(nn.Linear(4 * d, d // 2), nn.GELU(), nn.Linear(d // 2, 2))
        self.mix = nn.Sequential(nn.Linear((_VIEWS + 2) * d, 2 * d), nn.GELU(), self.drop)
        self.user, self.gates = nn.Linear(2 * d, d), nn.Linear(2 * d, SIGNALS)

    def items(self, places: Places, offsets: Tensor | float = 0.0) -> Items:
        """The items at `places`, with `offsets` added to their scores."""
        rows = self._id_rows[places]
        of_terms = F.embedding(rows, self.ids) * self._id_scales[places] + summed(self._tags[places], self.tags)
        vectors = torch.addmm(of_terms, _MEANING_SCALE * self._meanings[places], self.meaning)
        return Items(vectors, self.bias[rows] + offsets)

    def forward(self, batch: Batch, signals: Tensor, items: Items) -> Tensor:
        """Log-probabilities [B, C], given the `signals` [B, SIGNALS, C]. The batch's items are places among the C."""
        turns = self.drop(summed(batch.spoken, self.words)).unflatten(0, (-1, self._turns))  # [B, T, d]
        views = self.views[batch.seeker_next] @ turns  # [B, views, d]: the turns, under three rates of forgetting
        weights, repeats = self._mentions(batch, turns)
        liked = (weights[..., None] * self.drop(F.embedding(batch.items, items.vectors))).sum(1)  # [B, d]
        situation = self.situation[2 * batch.length + batch.seeker_next]
        hidden = self.mix(torch.cat([views.flatten(1), liked, situation], 1))
        user = views[:, 1] + liked + self.user(hidden)
        counted = ((_INITIAL_GATE + self.gates(hidden))[:, None] @ signals)[:, 0]  # [B, C]
        scores: Tensor = torch.addmm(counted + items.bias, user, items.vectors.T)
        return scores.scatter_add(1, batch.items, repeats).log_softmax(1)

    def _mentions(self, batch: Batch, turns: Tensor) -> tuple[Tensor, Tensor]:
        """[B, M] twice: each mentioned item's weight in the user's vector, and its score for being repeated."""
        last, first = (age.clamp(max=self._turns - 1) for age in (batch.last, batch.first))
        who = batch.seeker_next[:, None]
        # `history` has rows for (last mention's age, speaker), then (first mention's age, speaker), then the count.
        count = batch.times.clamp(max=_MENTION_COUNTS - 1)
        codes = [2 * last + who, 2 * (self._turns + first) + who, 4 * self._turns + count]
        around = [turns.take_along_dim(age[..., None], 1) for age in (last, (last - 1).clamp(min=0), last * 0)]
        history = _HISTORY_SCALE * F.embedding(torch.stack(codes), self.history).sum(0)
        weights, repeats = self.mention(torch.cat([history, *around], -1)).unbind(-1)
        real = batch.times > 0
        weights = 2 * weights.sigmoid() * real  # about 1 at first, and 0 for padding
        return weights * real.sum(1, keepdim=True).clamp(min=1).rsqrt(), _REPEAT_SCALE * repeats * real
