"""Transformer layers that attend to several memories in turn, and keep keys and values for decoding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...neural.pooling import masked_softmax
from .settings import TransformerSettings


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._heads = heads
        self.norm, self.query = nn.LayerNorm(width), nn.Linear(width, width)
        self.remember, self.out = nn.Linear(width, 2 * width, bias=False), nn.Linear(width, width)

    def forward(self, x: Tensor, remembered: Tensor, mask: Tensor) -> Tensor:
        """x [B, T, d] reads keys and values [B, M, 2d] where `mask` [B or 1, T or 1, M] allows, if anywhere."""
        queries = self.query(self.norm(x)).unflatten(-1, (self._heads, -1)).transpose(1, 2)
        keys, values = remembered.unflatten(-1, (2, self._heads, -1)).permute(2, 0, 3, 1, 4)
        weights = masked_softmax(queries @ keys.mT * keys.shape[-1] ** -0.5, mask[:, None])
        out: Tensor = self.out((weights @ values).transpose(1, 2).flatten(2))
        return out


class Layer(nn.Module):
    """Attention to its own input, then to each memory, then a feed-forward block. Each is normalised first."""

    def __init__(self, settings: TransformerSettings, memories: int) -> None:
        super().__init__()
        d = settings.width
        self.own = Attention(d, settings.heads)
        self.others = nn.ModuleList(Attention(d, settings.heads) for _ in range(memories))
        self.feed = nn.Sequential(nn.LayerNorm(d), nn.Linear(d, d), nn.ReLU(), nn.Linear(d, d))
        self.drop = nn.Dropout(settings.dropout)

    def remember(self, memories: Sequence[Tensor]) -> list[Tensor]:
        """Each memory's keys and values."""
        return [attention.get_submodule("remember")(m) for attention, m in zip(self.others, memories, strict=True)]

    def forward(
        self, x: Tensor, mask: Tensor, past: Tensor | None = None, memories: Sequence[tuple[Tensor, Tensor]] = ()
    ) -> tuple[Tensor, Tensor]:
        """The new states, and the keys and values of `past` and `x`."""
        keys_values = self.own.remember(self.own.norm(x))
        keys_values = keys_values if past is None else torch.cat([past, keys_values], 1)
        sources = [(keys_values, mask), *memories]
        for attention, (remembered, allowed) in zip([self.own, *self.others], sources, strict=True):
            x = x + self.drop(attention(x, remembered, allowed))
        return x + self.drop(self.feed(x)), keys_values
