"""Trains or restores UniCRS's stages in order."""

from pathlib import Path

from ....core.stages import Stage
from ....datasets import TrainingData
from ...base import Context
from ...neural.checkpoints import start_from
from ...neural.encoder import FrozenStates, TextEncoder
from ...neural.runtime import reseed
from ...neural.torch_system import trained_model
from .generator import FusionGenerator
from .recommender import FusionRecommender
from .settings import UniCRSSettings

_PRETRAINED = ("entities", "project", "fusion")
Model = FusionRecommender | FusionGenerator


def trained(settings: UniCRSSettings, pretraining: Stage, stage: Stage, data: TrainingData, context: Context) -> Model:
    """The model for the context's task. It starts from the weights of `pretraining`, and `stage` keeps its own."""
    fusion = settings.fusion
    encoder = TextEncoder(
        fusion.encoder, context, layers=fusion.encoder_layers, tokens=fusion.encoder_tokens, frozen=True
    )
    words = FrozenStates(encoder, context)

    def make() -> Model:
        if context.task == "recommend":
            return FusionRecommender(settings, words, data, context, settings.recommender.prefix_length)
        return FusionGenerator(settings, words, data, context)

    def pretrain(folder: Path) -> None:
        reseed(context, pretraining.name)
        FusionRecommender(settings, words, data, context, prefix_length=0).to(context.hardware.device).pretrain(folder)

    def fit(model: Model, folder: Path) -> None:
        start_from(model, context.cache.get(pretraining, pretrain), _PRETRAINED)
        if isinstance(model, FusionRecommender):
            model.fit_items(stage.name, settings.recommender.training, context, folder)
        else:
            model.fit(stage.name, data, settings.generator.training, context, folder)

    return trained_model(make, fit, stage, context)
