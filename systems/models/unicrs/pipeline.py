"""Trains or restores UniCRS's stages in order, and predicts with them."""

from collections.abc import Sequence
from pathlib import Path

from ....datasets import Query, TrainingData
from ...base import Context, Prediction, Response
from ...neural.checkpoints import restore, start_from
from ...neural.encoder import FrozenStates, TextEncoder
from ...neural.runtime import reseed
from .generator import FusionGenerator
from .recommender import FusionRecommender
from .settings import UniCRSSettings
from .stages import stages

_PRETRAINED = ("entities", "project", "fusion")


class Pipeline:
    def __init__(self, settings: UniCRSSettings, data: TrainingData, context: Context) -> None:
        self._context, self._decoding = context, settings.decoding
        fusion, device = settings.fusion, context.hardware.device
        pretraining, stage = stages(settings, data, context)
        encoder = TextEncoder(
            fusion.encoder, context, layers=fusion.encoder_layers, tokens=fusion.encoder_tokens, frozen=True
        )
        words = FrozenStates(encoder, context)

        def pretrain(folder: Path) -> None:
            reseed(context, pretraining.name)
            FusionRecommender(settings, words, data, context, prefix_length=0).to(device).pretrain(folder)

        def fit(folder: Path) -> None:
            start_from(self.model, context.cache.get(pretraining, pretrain), _PRETRAINED)
            if isinstance(self.model, FusionRecommender):
                self.model.fit_items(stage.name, settings.recommender.training, context, folder)
            else:
                self.model.fit(stage.name, data, settings.generator.training, context, folder)

        reseed(context, stage.name)
        self.model = (
            FusionRecommender(settings, words, data, context, settings.recommender.prefix_length)
            if context.task == "recommend"
            else FusionGenerator(settings, words, data, context)
        )
        self.model.to(device)
        restore(self.model, context.cache.get(stage, fit))
        self.model.eval()

    def __call__(self, queries: Sequence[Query]) -> Sequence[Prediction]:
        with self._context.stopwatch("prompts"):
            features = self.model.features(queries)
        if isinstance(self.model, FusionRecommender):
            return self.model.rank(features, self._context)
        return [Response(text) for text in self.model.write(features, self._decoding, self._context)]
