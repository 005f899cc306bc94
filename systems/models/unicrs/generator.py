"""UniCRS's generator: fused word prompts before a frozen language model."""

from collections.abc import Sequence

from torch import nn

from ....datasets import Query, TrainingData
from ...base import Context
from ...neural.backbones import require_positions
from ...neural.batching import pad
from ...neural.encoder import FrozenStates
from ...neural.generation import Generator
from ...neural.graph import entity_table
from ...neural.language_model import LanguageModel, Prompted
from ...neural.tokens import Ids
from .fusion import DeepPrompt, EntityEncoder, Features, Fusion
from .settings import UniCRSSettings


class FusionGenerator(Generator[Features]):
    """Its parts have the names of `FusionRecommender`'s, so that it can start from the pre-trained weights."""

    def __init__(self, settings: UniCRSSettings, words: FrozenStates, data: TrainingData, context: Context) -> None:
        own = settings.generator
        lm = LanguageModel(settings.language_model, own.layers, context, frozen=True)
        require_positions(lm.body, 1 + own.context_tokens + own.response_tokens)
        super().__init__(lm, data, own.vocabulary, own.response_tokens)
        self._settings, self.words = settings, words
        self.entities = EntityEncoder(data.graph, settings.fusion.entity_width)
        self.project = nn.Linear(settings.fusion.entity_width, lm.width, bias=False)
        self.fusion = Fusion(words.encoder.width, lm.width)
        self.prompt = DeepPrompt(lm.width, lm.layers, own.prefix_length)

    def features(self, queries: Sequence[Query]) -> list[Features]:
        return [
            Features(
                self.lm.context_ids(query, self._settings.generator.context_tokens),
                self.words.encoder.ids(query.turns),
                query.entities[: self._settings.fusion.max_entities],
            )
            for query in queries
        ]

    def length(self, features: Features) -> int:
        return len(features.context)

    def precompute(self, features: Sequence[Features]) -> None:
        self.words.precompute([row.words for row in features], "unicrs: encoder")

    def prompted(self, features: Sequence[Features], written: Sequence[Ids]) -> Prompted:
        states, token_mask = self.words([row.words for row in features])
        nodes, entity_mask = pad([row.entities for row in features], states.device)
        entities = self.project(entity_table(self.entities, [nodes])[nodes])  # [B, n, d]
        prompts = self.fusion.token_prompts(states, entities, entity_mask)
        text = self.lm.embed([row.context + ids for row, ids in zip(features, written, strict=True)])
        return Prompted(*self.lm.sequence(text), *self.prompt(prompts, token_mask))
