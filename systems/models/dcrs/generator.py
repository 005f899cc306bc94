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
from .mapping import Alignment, Lesson, pretrain, wanted_words
from .settings import DCRSSettings


class Features(NamedTuple):
    context: Ids
    demonstrations: list[Ids]
    """I_j for each of the K."""


class DemonstrationGenerator(Generator[Features]):
    def __init__(self, settings: DCRSSettings, search: Search, data: TrainingData, context: Context) -> None:
        own = settings.generator
        lm = LanguageModel(settings.language_model, own.layers, context, frozen=False)
        set_dropout(lm, own.dropout)
        prompt_tokens = own.prompt_tokens if own.prompts else 0
        each = own.demonstration_tokens if settings.as_text else prompt_tokens
        require_positions(lm.body, 1 + settings.demonstrations * each + own.context_tokens + own.response_tokens)
        super().__init__(lm, data, own.vocabulary, own.response_tokens)
        self._settings, self._as_text, self.search = own, settings.as_text, search
        self.f_prompt: FrozenStates | None = None
        if not settings.generator_prompts:
            return
        encoder = PromptEncoder(own, context)
        self._demonstration_ids = encoder.demonstration_ids
        self.f_prompt = FrozenStates(encoder, context, slice(1, 1 + own.prompt_tokens))
        self.w_align = Alignment(own.prompt_tokens, encoder.width, lm.width, 1.0 if own.semantic_mapping else 0.1)

    def features(self, queries: Sequence[Query]) -> list[Features]:
        return self.features_with(queries, self.search(queries))

    def features_with(self, queries: Sequence[Query], found: Sequence[Sequence[Example]]) -> list[Features]:
        own = self._settings
        return [
            Features(
                spelled_out(shown if self._as_text else (), self.lm, own.demonstration_tokens)
                + self.lm.context_ids(query, own.context_tokens),
                [self._demonstration_ids(example) for example in shown] if self.f_prompt else [],
            )
            for query, shown in zip(queries, found, strict=True)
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
        own = self._settings
        lessons = [
            Lesson(self._demonstration_ids(example), wanted_words(example, self.lm, own.prompt_tokens))
            for example in sample_examples(data.train, "respond", own.mapping, context)
        ]
        pretrain(self.w_align, self.f_prompt, self.lm.embeddings().detach(), lessons, own, context, folder)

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
