"""A GPT-2-shaped decoder that takes prompts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import DynamicCache

from ...datasets import InputError
from ..base import Context
from .attention import RoomyLayer, roomy_mask
from .backbones import load_backbone
from .batching import join
from .decoding import Continuation
from .token_model import TokenModel

_PART_TOKENS = 1024
"""A CPU reads a batch in parts of about this many tokens, whose states stay in its cache."""


class Prompted(NamedTuple):
    """A batch as the decoder reads it."""

    vectors: Tensor
    """[B, L, d], padded on the left."""
    mask: Tensor
    """[B, L]."""
    prefix: Sequence[Tensor] = ()
    """For each layer, keys and values [B, P, 2d] that every position attends to."""
    prefix_mask: Tensor | None = None
    """[B, P]."""

    def split(self, size: int) -> list["Prompted"]:
        """Parts of `size` rows, each without the places that are padding in all of its rows."""
        prefix_masks = () if self.prefix_mask is None else self.prefix_mask.split(size)
        prefixes = [layer.split(size) for layer in self.prefix]
        parts = []
        for place, (vectors, mask) in enumerate(zip(self.vectors.split(size), self.mask.split(size), strict=True)):
            length = int(mask.sum(1).max())
            part = Prompted(vectors[:, -length:], mask[:, -length:])
            if prefix_masks:
                width = int(prefix_masks[place].any(0).cumsum(0).argmax()) + 1  # up to the last real place
                prefix = [layer[place][:, :width] for layer in prefixes]
                part = part._replace(prefix=prefix, prefix_mask=prefix_masks[place][:, :width])
            parts.append(part)
        return parts


class LanguageModel(TokenModel):
    def __init__(self, name: str, layers: int | None, context: Context, *, frozen: bool) -> None:
        body, tokenizer = load_backbone(name, layers, context, frozen=frozen)
        if body.config.model_type != "gpt2":
            raise InputError(f"{name} is not of GPT-2's architecture, as DialoGPT, gpt2 and distilgpt2 are.")
        super().__init__(body, tokenizer, frozen=frozen)
        self.width: int = body.config.hidden_size
        self.layers: int = body.config.num_hidden_layers
        self._in_parts = frozen and context.hardware.device == "cpu"

    def sequence(self, *parts: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        """Join the parts after an end-of-text token, since GPT-2 all but discards its first position."""
        return join(self.embed([[self.end]] * len(parts[0][0])), *parts)

    def start(self, batch: Prompted) -> tuple[Tensor, DynamicCache, Tensor]:
        """States [B, L, d], and the cache and attention mask [B, P + L] that decoding goes on from."""
        cache = DynamicCache()
        heads = self.body.config.num_attention_heads
        for layer, pair in enumerate(batch.prefix):
            keys, values = pair.unflatten(-1, (2, heads, -1)).permute(2, 0, 3, 1, 4)  # each [B, heads, P, d/heads]
            cache.update(keys, values, layer)
        mask = batch.mask if batch.prefix_mask is None else torch.cat([batch.prefix_mask, batch.mask], dim=1)
        positions = (batch.mask.cumsum(1) - 1).clamp(min=0)
        return self.step(batch.vectors, cache, mask, positions), cache, mask

    def step(self, vectors: Tensor, cache: DynamicCache, mask: Tensor, positions: Tensor) -> Tensor:
        output = self.body(
            inputs_embeds=vectors, cache=cache, attention_mask=mask, position_ids=positions, use_cache=True
        )
        states: Tensor = output.last_hidden_state
        return states

    def continuation(self, batch: Prompted) -> Continuation:
        with self._finishing_only(1):
            states, cache, mask = self.start(batch)
        cache.layers = [RoomyLayer(layer) for layer in cache.layers]
        head, last, written = self.head(), batch.mask.sum(1, keepdim=True) - 1, 0

        def advance(slots: list[int], kept: Tensor | None) -> Tensor:
            nonlocal mask, last, written
            if kept is not None:
                cache.batch_select_indices(kept)
                mask, last = mask[kept], last[kept]
            vectors, _ = self.embed([[self.vocabulary[slot]] for slot in slots])
            written += 1
            return head(self.step(vectors, cache, roomy_mask(mask, written), last + written)[:, -1])

        return Continuation(head(states[:, -1]), advance, self.vocabulary.index(self.end))

    def last_states(self, batch: Prompted, count: int) -> Tensor:
        """The states [B, count, d] at the end of each row."""
        # The gradient of a weight sums over positions, so its rounding would change with how many are skipped.
        tunes_weights = torch.is_grad_enabled() and not self._frozen
        with self._finishing_only(batch.mask.shape[1] if tunes_weights else count):
            states: Tensor = self(batch)
        return states[:, -count:]

    @contextmanager
    def _finishing_only(self, count: int) -> Iterator[None]:
        """Only the last `count` states are right. The last layer needs no more than keys and values from the others."""
        block, skipped = self.body.h[-1], 0

        def cut(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            nonlocal skipped
            skipped = max(inputs[0].shape[1] - count, 0)
            return inputs[0][:, skipped:].contiguous()

        def fill(_: nn.Module, __: tuple[Tensor], output: Tensor) -> Tensor:
            return F.pad(output, (0, 0, skipped, 0))

        with ExitStack() as hooks:
            for first, last in ((block.attn.c_proj, block.attn.c_proj), (block.mlp.c_fc, block.mlp.c_proj)):
                hooks.enter_context(first.register_forward_pre_hook(cut))
                hooks.enter_context(last.register_forward_hook(fill))
            yield

    def forward(self, batch: Prompted) -> Tensor:
        """States [B, L, d]. Those at padding mean nothing."""
        rows, length = batch.mask.shape
        if not self._in_parts or rows * length <= 2 * _PART_TOKENS:
            return self.start(batch)[0]
        states = [self.start(part)[0] for part in batch.split(max(1, _PART_TOKENS // length))]
        return torch.cat([F.pad(part, (0, 0, length - part.shape[1], 0)) for part in states])
