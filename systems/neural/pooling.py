"""From a sequence of vectors to one."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .settings import Readout

_READOUT_HIDDEN = 64
_INITIAL_USER_SPREAD = 0.3
"""The first scale of the normalised user vector. A small one keeps the first scores near the items' biases."""


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Over the last dimension. Masked places get 0, so a fully masked row is all 0."""
    return scores.float().masked_fill(~mask, torch.finfo(torch.float32).min).softmax(-1) * mask


class AttentionPooling(nn.Module):
    """Eq. 2 of DCRS: α = softmax(bᵀ tanh(W E)), and the result is E αᵀ, or zero for an empty sequence."""

    def __init__(self, width: int, hidden: int | None = None) -> None:
        super().__init__()
        self.w = nn.Linear(width, hidden or width, bias=False)
        self.b = nn.Linear(hidden or width, 1, bias=False)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """[B, L, d] and [B, L] give [B, d]."""
        alpha = masked_softmax(self.b(self.w(vectors).tanh()).squeeze(-1), mask)
        return (alpha[..., None] * vectors).sum(1)


class Gate(nn.Module):
    """g · a + (1 − g) · b, with a scalar g = sigmoid(w · [a; b])."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w = nn.Linear(2 * width, 1)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        g: Tensor = self.w(torch.cat([a, b], -1)).float().sigmoid()
        return g * a + (1 - g) * b


class UserVector(nn.Module):
    """Reads the user vector [B, d] off a decoder's left-padded states [B, L, d]."""

    def __init__(self, width: int, settings: Readout) -> None:
        super().__init__()
        self.attention = AttentionPooling(width, _READOUT_HIDDEN) if settings.pooling == "attention" else None
        self.norm = nn.BatchNorm1d(width) if settings.batch_norm else None
        if self.norm:
            nn.init.constant_(self.norm.weight, _INITIAL_USER_SPREAD)
        if self.norm and not settings.item_bias:
            # Normalising takes away the states' common part, through which item vectors learn what is popular.
            # The bias gives one back, and at the start it outweighs what is particular to a dialogue.
            nn.init.normal_(self.norm.bias)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        user: Tensor = self.attention(states, mask) if self.attention else states[:, -1]
        if norm := self.norm:
            # A batch of one has no spread of its own, so it takes the running statistics.
            use_batch = self.training and len(user) > 1
            user = F.batch_norm(user.float(), norm.running_mean, norm.running_var, norm.weight, norm.bias, use_batch)
        dropped: Tensor = self.dropout(user)
        return dropped
