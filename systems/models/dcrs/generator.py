"""Contextualised prompt learning for response generation (section 4.2)."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from ....datasets import Example, Query, TrainingData
from ...base import Context
from ...neural.backbones import require_positions, set_dropout
from ...neural.encoder import FrozenStates
from ...neural.generation import Generator
from ...neural.language_model import LanguageModel, Prompted
from ...neural.tokens import Ids
from ...neural.training import sample_examples
from .corpus import Search
from .encoders import PromptEncoder
from .mapping import Alignment, MappingExample, pretrain, wanted_words
from .settings import DCRSSettings

_EMBEDDING_SIZE = 0.1
"""About that of GPT-2's embeddings, which the prompts stand in for when there is no semantic mapping."""


class Features(NamedTuple):
    context: Ids
    demonstrations: list[Ids]
    """I_j, the prompt encoder's input, for each of the K demonstrations."""


class DemonstrationGenerator(Generator[Features]):
    def __init__(self, settings: DCRSSettings, search: Search, data: TrainingData, context: Context) -> None:
        generator = settings.generator
        lm = LanguageModel(settings.language_model, generator.layers, context, frozen=False)
        set_dropout(lm, generator.dropout)
        prompt_tokens = generator.prompt_tokens if generator.prompts else 0
        per_demonstration = generator.demonstration_tokens if settings.as_text else prompt_tokens
        shown_tokens = settings.demonstrations * per_demonstration
        require_positions(lm.body, 1 + shown_tokens + generator.context_tokens + generator.response_tokens)
        super().__init__(lm, data, generator.vocabulary, generator.response_tokens)
        self._settings, self._as_text, self.search = generator, settings.as_text, search
        self.f_prompt: FrozenStates | None = None
        if not settings.generator_prompts:
            return
        encoder = PromptEncoder(generator, context)
        self._demonstration_ids = encoder.demonstration_ids
        self.f_prompt = FrozenStates(encoder, context, slice(1, 1 + generator.prompt_tokens))
        size = 1.0 if generator.semantic_mapping else _EMBEDDING_SIZE
        self.w_align = Alignment(generator.prompt_tokens, encoder.width, lm.width, size)

    def features(self, queries: Sequence[Query]) -> list[Features]:
        return self.features_with(queries, self.search(queries))

    def features_with(self, queries: Sequence[Query], retrieved: Sequence[Sequence[Example]]) -> list[Features]:
        settings = self._settings
        return [
            Features(
                spelled_out(shown if self._as_text else (), self.lm, settings.demonstration_tokens)
                + self.lm.context_ids(query, settings.context_tokens),
                [self._demonstration_ids(example) for example in shown] if self.f_prompt else [],
            )
            for query, shown in zip(queries, retrieved, strict=True)
        ]

    def length(self, features: Features) -> int:
        return len(features.context)

    def precompute(self, features: Sequence[Features]) -> None:
        if self.f_prompt:
            shown = [ids for row in features for ids in row.demonstrations]
            self.f_prompt.precompute(shown, "dcrs-generator: prompts")
            if shown and not self._settings.mapping.epochs:
                self.w_align.standardise(self.f_prompt, shown)

    def pretrain_mapping(self, data: TrainingData, context: Context, folder: Path) -> None:
        """Leave the weights of `w_align` in `folder`."""
        assert self.f_prompt
        settings = self._settings
        rows = [
            MappingExample(self._demonstration_ids(example), wanted_words(example, self.lm, settings.prompt_tokens))
            for example in sample_examples(data.train, "respond", settings.mapping, context)
        ]
        pretrain(self.w_align, self.f_prompt, self.lm.embeddings().detach(), rows, settings, context, folder)

    def semantic_mapping(self, prompts: Tensor) -> Tensor:
        """softmax(P W Eᵀ) E: each prompt of [N, T, d_c] becomes a mixture of the generator's embeddings."""
        e_gen = self.lm.embeddings()  # [V, d]
        if self._settings.detach_embeddings:
            e_gen = e_gen.detach()
        mapped: Tensor = (self.w_align(prompts) @ e_gen.T).softmax(-1) @ e_gen
        return mapped

    def prompted(self, features: Sequence[Features], written: Sequence[Ids]) -> Prompted:
        text = self.lm.embed([row.context + ids for row, ids in zip(features, written, strict=True)])
        if not self.f_prompt:
            return Prompted(*self.lm.sequence(text))
        p_c, _ = self.f_prompt([ids for row in features for ids in row.demonstrations])  # [B·K, T, d_c]
        to_lm = self.semantic_mapping if self._settings.semantic_mapping else self.w_align
        p_gen = to_lm(p_c).view(len(features), -1, self.lm.width)  # [B, K·T, d]
        real = torch.ones(p_gen.shape[:2], dtype=torch.bool, device=p_gen.device)
        return Prompted(*self.lm.sequence((p_gen, real), text))


def spelled_out(shown: Sequence[Example], lm: LanguageModel, limit: int) -> Ids:
    """Each demonstration's last `limit` tokens, the nearest one last, each closed by an end-of-text token."""
    texts = (lm.tokens.context((*example.query.turns, example.answer), limit) for example in reversed(shown))
    return tuple(token for ids in texts for token in (*ids, lm.end)[-limit:])
