"""Attention over one copy of a prefix that a whole batch shares.

transformers' cache would hold the prefix once for each row, and copy it at every step. With ten exemplars in the
prompt that is gigabytes. The model is run without a cache, and these objects keep the keys and values instead.
Shapes: B rows, H key-value heads, G query heads for each of those, head size D.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AttentionInterface

ATTENTION = "crsbench_shared_prefix"
_ROOM = 32
"""The places that a batch gains at a time. Most replies are far shorter than they may be."""
_QUERIES_AT_ONCE = 64
"""Their scores stay in a CPU's cache, and the keys after them are left out."""

Layers = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values, [B, H, length, D]."""


class UnsupportedAttention(Exception):
    """The model's attention has a window, a cap on its scores, or sinks."""


class Reading:
    """One prompt, fed in parts after the keys and values that are known."""

    def __init__(self, known: Layers) -> None:
        self.layers = list(known)

    def attend(self, layer: int, query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        if layer < len(self.layers):
            keys, values = (torch.cat(pair, dim=2) for pair in zip(self.layers[layer], (keys, values), strict=True))
        self.layers[layer : layer + 1] = [(keys, values)]
        causal = torch.ones(query.shape[2], query.shape[2], dtype=torch.bool, device=query.device).tril()
        return _grouped_attention(query, keys, values, causal, scale)

    def up_to(self, end: int) -> "Reading":
        """The reading of another prompt, which starts with the same `end` tokens."""
        return Reading([(keys[:, :, :end], values[:, :, :end]) for keys, values in self.layers if end])

    def after(self, start: int) -> Layers:
        return [(keys[:, :, start:], values[:, :, start:]) for keys, values in self.layers]


class Branching:
    """Several continuations of one prompt, fed as one row. Each attends to the prompt and to its own tokens."""

    def __init__(self, prompt: Layers, lengths: Sequence[int]) -> None:
        self._prompt = prompt
        device = prompt[0][0].device
        self._visible = torch.block_diag(*(torch.ones(size, size, device=device).tril() for size in lengths)).bool()

    def attend(self, layer: int, query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        keys, values = (torch.cat(pair, dim=2) for pair in zip(self._prompt[layer], (keys, values), strict=True))
        return _grouped_attention(query, keys, values, self._visible, scale)


class Writing:
    """A batch that grows by one token a step. Each row attends to the shared prefix and to its own tokens."""

    def __init__(self, shared: Layers, lengths: Sequence[int], device: torch.device) -> None:
        """`lengths` are those of the rows' prompts after the shared prefix. `fill` each row before the first step."""
        self._shared, self._at = shared, max(lengths)
        self._suffixes: Layers = []
        starts = self._at - torch.tensor(lengths, device=device)
        self._padding = (torch.arange(self._at + _ROOM, device=device) < starts[:, None])[:, None, None]

    def fill(self, row: int, suffix: Layers) -> None:
        """Copy in one prompt's keys and values as soon as it is read, so that the batch's are never held twice."""

        def room_for(like: Tensor) -> Tensor:
            return like.new_zeros(len(self._padding), like.shape[1], self._at + _ROOM, like.shape[3])

        self._suffixes = self._suffixes or [(room_for(keys), room_for(values)) for keys, values in suffix]
        for stored, given in zip(chain(*self._suffixes), chain(*suffix), strict=True):
            stored[row, :, self._at - given.shape[2] : self._at] = given[0]

    def attend(self, layer: int, query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        stored_keys, stored_values = self._suffixes[layer]
        stored_keys[:, :, self._at], stored_values[:, :, self._at] = keys[:, :, 0], values[:, :, 0]
        end = None if _is_slow_bf16(query) else self._at + 1  # it would copy a slice, so it reads the room too
        row_keys, row_values = stored_keys[:, :, :end], stored_values[:, :, :end]
        rows, heads, _, size = keys.shape
        grouped = query.reshape(rows, heads, -1, size) * scale  # [B, H, G, D]
        scores = (grouped @ row_keys.mT).masked_fill_(self._padding[..., :end], -torch.inf)
        scores[..., self._at + 1 :] = -torch.inf
        if not self._shared:
            return (scores.softmax(-1) @ row_values).view_as(query)
        shared_keys, shared_values = (stored[0] for stored in self._shared[layer])  # [H, P, D]
        first = torch.einsum("bhgd,hpd->bhgp", grouped, shared_keys)
        weights = torch.cat([first, scores], dim=-1).softmax(-1).split([first.shape[-1], scores.shape[-1]], dim=-1)
        mixed: Tensor = torch.einsum("bhgp,hpd->bhgd", weights[0], shared_values) + weights[1] @ row_values
        return mixed.reshape(query.shape)

    def advance(self) -> None:
        """Move to the next token."""
        self._at += 1
        if self._at == self._padding.shape[-1]:
            self._padding = F.pad(self._padding, (0, _ROOM))
            for layer, (keys, values) in enumerate(self._suffixes):
                self._suffixes[layer] = F.pad(keys, (0, 0, 0, _ROOM)), F.pad(values, (0, 0, 0, _ROOM))

    def keep(self, going: list[int]) -> list[int]:
        """Go on with only these rows, and return them in their new order.

        The last rows take the places of those that have ended, so that the others need not be copied.
        """
        count = len(going)
        gaps = [row for row in range(count) if row not in going]
        last = [row for row in going if row >= count]

        def closed_up(stored: Tensor) -> Tensor:
            for gap, row in zip(gaps, last, strict=True):
                stored[gap] = stored[row]
            return stored[:count]

        self._padding = closed_up(self._padding)
        self._suffixes = [(closed_up(keys), closed_up(values)) for keys, values in self._suffixes]
        moved = dict(zip(gaps, last, strict=True))
        return [moved.get(row, row) for row in range(count)]


Memory = Reading | Branching | Writing


def forward(model: Any, tokens: list[list[int]], positions: list[list[int]], memory: Memory, last: int = 1) -> Tensor:
    """The logits [B, `last`, vocabulary] that follow each row's last tokens, in fp32 on the CPU."""
    ids, places = (torch.tensor(rows, device=model.device) for rows in (tokens, positions))
    output = model(input_ids=ids, position_ids=places, use_cache=False, logits_to_keep=last, memory=memory)
    logits: Tensor = output.logits[:, -last:].float().cpu()
    return logits


def _grouped_attention(query: Tensor, keys: Tensor, values: Tensor, visible: Tensor, scale: float) -> Tensor:
    """The N queries see all earlier keys, and those of the last N that are `visible` [N, N], but none after their own.

    The G heads that share keys go in as one head with G times the queries, which torch computes faster.
    """
    rows, heads, total, size = keys.shape
    known = total - len(visible)
    if not _is_slow_bf16(query):
        grouped = query.reshape(rows, heads, -1, size)
        mask = F.pad(visible, (known, 0), value=True).repeat(query.shape[1] // heads, 1)
        return F.scaled_dot_product_attention(grouped, keys, values, mask, scale=scale).reshape(*query.shape[:-1], -1)
    hidden, parts = torch.where(visible, 0, -torch.inf).to(query.dtype), []
    for start in range(0, len(visible), _QUERIES_AT_ONCE):
        end = start + _QUERIES_AT_ONCE
        part = query[:, :, start:end] * scale
        scores = part.reshape(rows, heads, -1, size) @ keys[:, :, : known + end].contiguous().mT
        scores.view(*part.shape[:-1], -1)[..., known:] += hidden[start:end, :end]
        parts.append((scores.softmax(-1) @ values[:, :, : known + end]).view(*part.shape[:-1], -1))
    return torch.cat(parts, dim=2)


def _is_slow_bf16(like: Tensor) -> bool:
    """Without AMX, a CPU's attention kernel is no quicker in bf16 than in fp32, but its plain products are."""
    return like.is_cpu and like.dtype == torch.bfloat16 and not torch.cpu.get_capabilities().get("amx_bf16")


def _attention(
    module: Any, query: Tensor, keys: Tensor, values: Tensor, mask: None, scaling: float | None = None, **extra: Any
) -> tuple[Tensor, None]:
    if any(extra.get(name) is not None for name in ("sliding_window", "softcap", "s_aux", "position_bias")):
        raise UnsupportedAttention
    memory: Memory = extra["memory"]
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return memory.attend(module.layer_idx, query, keys, values, scale).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attention)
