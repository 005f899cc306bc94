"""UniCRS's generator: fused word prompts before a frozen language model."""

from collections.abc import Sequence

from ....datasets import TrainingData
from ...base import Context
from ...neural.backbones import require_positions
from ...neural.batching import pad
from ...neural.encoder import FrozenStates
from ...neural.generation import Generator
from ...neural.graph import entity_table
from ...neural.language_model import LanguageModel, Prompted
from ...neural.tokens import Ids
from .fusion import Features, WithFusedPrompts
from .settings import UniCRSSettings


class FusionGenerator(WithFusedPrompts, Generator[Features]):
    def __init__(self, settings: UniCRSSettings, words: FrozenStates, data: TrainingData, context: Context) -> None:
        generator = settings.generator
        lm = LanguageModel(settings.language_model, generator.layers, context, frozen=True)
        require_positions(lm.body, 1 + generator.context_tokens + generator.response_tokens)
        super().__init__(lm, data, generator.vocabulary, generator.response_tokens)
        self._add_prompt_layers(settings.fusion, words, data.graph, generator.context_tokens, generator.prefix_length)

    def prompted(self, features: Sequence[Features], written: Sequence[Ids]) -> Prompted:
        states, token_mask = self.words([row.words for row in features])
        nodes, entity_mask = pad([row.entities for row in features], states.device)
        entities = self.project(entity_table(self.entities, [nodes])[nodes])  # [B, n, d]
        prompts = self.fusion.token_prompts(states, entities, entity_mask)
        text = self.lm.embed([row.context + ids for row, ids in zip(features, written, strict=True)])
        return Prompted(*self.lm.sequence(text), *self.prompt(prompts, token_mask))
