"""Attention, and a key-value cache, with few copies."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import DynamicLayer
from transformers.masking_utils import eager_mask

LEAN = "crsbench_lean"
"""The name of our attention for a CPU, where torch's fused attention is slower for inputs this short."""
LEAN_MODELS = ("gpt2", "bert", "roberta")
_ROOM = 16
_SCORES_AT_ONCE = 2**20
"""How many attention scores are computed together: about what a CPU's cache holds."""
_MASKED = -1e30
"""The score of a masked place. It is finite in bf16 too, so that a row of padding gives no NaN."""


class RoomyLayer(DynamicLayer):  # type: ignore[misc]
    """A cache's layer while decoding. It grows by several places at once, so that most steps copy nothing."""

    keys: Tensor
    values: Tensor

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.keys, self.values, self.is_initialized = layer.keys, layer.values, True
        self._filled = self.keys.shape[2]

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if self._filled == self.keys.shape[2]:
            room = keys.new_zeros(*keys.shape[:2], _ROOM, keys.shape[3])
            self.keys, self.values = (torch.cat([old, room], 2) for old in (self.keys, self.values))
        self.keys[:, :, self._filled], self.values[:, :, self._filled] = keys[:, :, 0], values[:, :, 0]
        self._filled += 1
        return self.keys, self.values


def roomy_mask(prompt: Tensor, written: int) -> Tensor:
    """What to add to a step's scores [B, 1, 1, places], given the prompt's mask [B, S]."""
    real = F.pad(F.pad(prompt, (0, written), value=True), (0, -written % _ROOM))
    return (~real[:, None, None]).float() * _MASKED


def _attention(
    module: nn.Module, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """A few rows at a time, except in training, which must keep all the scores anyway."""
    size = max(1, _SCORES_AT_ONCE // (query.shape[1] * query.shape[2] * keys.shape[2]))
    if torch.is_grad_enabled() or size >= len(query):
        return _attend(query, keys, values, mask, options), None
    parts = [slice(start, start + size) for start in range(0, len(query), size)]
    outputs = [_attend(query[at], keys[at], values[at], None if mask is None else mask[at], options) for at in parts]
    return torch.cat(outputs), None


def _attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, options: dict[str, Any]) -> Tensor:
    """Transformers' plain attention, but the scores [B, heads, L, S] stay in their type and are not copied."""
    scores = (query * options["scaling"]) @ keys.mT
    if mask is not None:
        scores += mask.clamp(min=_MASKED).to(scores.dtype)
    return (F.dropout(scores.softmax(-1), options["dropout"]) @ values).transpose(1, 2)


AttentionInterface.register(LEAN, _attention)
AttentionMaskInterface.register(LEAN, eager_mask)
