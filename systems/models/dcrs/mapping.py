"""W, which takes a demonstration's prompts to the generator's embedding space, and its pre-training."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import MASK, Example
from ...base import Context
from ...neural.batching import sample
from ...neural.encoder import FrozenStates
from ...neural.language_model import LanguageModel
from ...neural.runtime import full_precision
from ...neural.tokens import Ids
from ...neural.training import Objective, train
from .encoders import first_words
from .settings import GeneratorSettings

_STANDARDISED_OVER = 256
_LEAST_SPREAD = 1e-4


class Alignment(nn.Module):
    """W, on standardised prompts and scaled by 1/√d_c.

    Raw encoder states are nearly all common part. Adam then drives the mapping's softmax to one token within a few
    steps, the same for every demonstration, and the generator never sees them again.
    """

    def __init__(self, tokens: int, encoder_width: int, width: int, size: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(encoder_width, width))
        self._scale = size / encoder_width**0.5
        self.mean: Tensor
        self.spread: Tensor
        self.register_buffer("mean", torch.zeros(tokens, encoder_width))
        self.register_buffer("spread", torch.ones(tokens, 1))

    def standardise(self, f_prompt: FrozenStates, demonstrations: Sequence[Ids]) -> None:
        """Take the mean and the spread from the prompts of some of these training demonstrations."""
        prompts, _ = f_prompt(sample(demonstrations, _STANDARDISED_OVER, 0))  # [N, T, d_c]
        self.mean = prompts.mean(0)
        self.spread = (prompts - self.mean).square().mean((0, 2)).sqrt().clamp(min=_LEAST_SPREAD)[:, None]

    def forward(self, prompts: Tensor) -> Tensor:
        """[N, T, d_c] to [N, T, d]."""
        aligned: Tensor = (prompts - self.mean) / self.spread * self._scale @ self.weight
        return aligned


class MappingExample(NamedTuple):
    """One demonstration in the pre-training of W."""

    demonstration: Ids
    """What the prompt encoder reads."""
    words: list[int]
    """For each of the T prompts, the place in the generator's vocabulary that it should map to, or -1 for none."""


def wanted_words(example: Example, lm: LanguageModel, count: int) -> list[int]:
    """The first token of each of the response's first `count` words, then end tokens, as places in the vocabulary."""
    words = first_words(example, count)
    ids = [lm.mask_id if word.strip() == MASK else lm.tokens.text(word)[0] for word in words]
    places: list[int] = lm.slots[ids + [lm.end] * (count - len(ids))].tolist()
    return places


def pretrain(
    w_align: Alignment,
    f_prompt: FrozenStates,
    e_gen: Tensor,
    rows: Sequence[MappingExample],
    settings: GeneratorSettings,
    context: Context,
    folder: Path,
) -> None:
    """Train W alone, so that each prompt becomes its word's row of the generator's embeddings `e_gen` [V, d].

    With the semantic mapping, the loss is the cross-entropy of its softmax. Without, it is the squared distance to
    that row. A pretrained generator can read such prompts from its first step.
    """
    demonstrations = [row.demonstration for row in rows]
    f_prompt.precompute(demonstrations, "dcrs-mapping: prompts")
    w_align.standardise(f_prompt, demonstrations)
    nn.init.zeros_(w_align.weight)

    def loss(batch: list[MappingExample]) -> Tensor:
        prompts, _ = f_prompt([row.demonstration for row in batch])  # [B, T, d_c]
        words = torch.tensor([row.words for row in batch], device=prompts.device)  # [B, T]
        aligned, words = w_align(prompts)[words >= 0].float(), words[words >= 0]
        with full_precision(aligned):
            if settings.semantic_mapping:
                total = F.cross_entropy(aligned @ e_gen.T, words, reduction="sum")
            else:
                total = F.mse_loss(aligned, e_gen[words], reduction="sum")
        return total / max(len(words), 1)

    train(w_align, Objective("dcrs-mapping", rows, lambda _: 0, loss), settings.mapping, context, folder)
