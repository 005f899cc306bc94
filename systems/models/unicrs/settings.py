"""UniCRS's settings. The defaults are the published ones."""

from typing import Any

from pydantic import PositiveFloat, PositiveInt

from ...base import Settings
from ...neural.settings import (
    DIALOGPT,
    DISTILGPT2,
    FEW,
    MINILM,
    ROBERTA,
    Candidates,
    Decoding,
    ItemSchedule,
    Readout,
    Schedule,
    Vocabulary,
)


class FusionSettings(Settings):
    """What both tasks start from."""

    encoder: str = ROBERTA
    encoder_layers: PositiveInt | None = None
    encoder_tokens: PositiveInt = 200
    entity_width: PositiveInt = 384
    max_entities: PositiveInt = 32
    candidates: Candidates = "all"
    prompt_lr: PositiveFloat | None = None
    """The learning rate of the fusion and the prompts, in pre-training and in the recommender.

    At a rate that suits the entities, these wide layers grow until every dialogue gets the same user vector.
    """
    training: Schedule = Schedule(epochs=5, batch_size=64, lr=5e-4)


class RecommenderSettings(Settings):
    layers: PositiveInt | None = None
    """The layers of the language model, in pre-training too."""
    context_tokens: PositiveInt = 200
    prefix_length: PositiveInt = 10
    readout: Readout = Readout()
    training: ItemSchedule = ItemSchedule(epochs=5, batch_size=64, lr=1e-4)


class GeneratorSettings(Settings):
    layers: PositiveInt | None = None
    context_tokens: PositiveInt = 200
    response_tokens: PositiveInt = 50
    vocabulary: Vocabulary = "full"
    prefix_length: PositiveInt = 20
    training: Schedule = Schedule(epochs=10, batch_size=8, lr=1e-4)


class UniCRSSettings(Settings):
    language_model: str = DIALOGPT
    fusion: FusionSettings = FusionSettings()
    recommender: RecommenderSettings = RecommenderSettings()
    generator: GeneratorSettings = GeneratorSettings()
    decoding: Decoding = Decoding()


PRESETS: dict[str, dict[str, Any]] = {
    "paper/inspired": {"fusion.training.lr": 6e-4},
    "small": {
        "language_model": DISTILGPT2,
        "fusion": {
            "encoder": MINILM,
            "encoder_tokens": 32,
            "entity_width": 128,
            "max_entities": 12,
            "candidates": "mentioned",
            "training": {"epochs": 1, "batch_size": 32, "lr": 2e-3},
        },
        "recommender": {
            "layers": 2,
            "context_tokens": 24,
            "training": {"epochs": 3, "batch_size": 32, "lr": 1e-3, "smoothing": 0.5},
        },
        "generator": {
            "context_tokens": 16,
            "vocabulary": "training",
            "training": {"epochs": 1, "batch_size": 16, "lr": 1e-3, "max_examples": 6400},
        },
    },
    "small/redial": {
        "fusion": {"prompt_lr": 3e-4, "training": {"batch_size": 128, "lr": 3e-3, "max_examples": 19200}},
        "recommender": {
            "prefix_length": 2,
            "readout.dropout": 0.2,
            "training": {"epochs": 2, "batch_size": 128, "lr": 3e-3, "smoothing": 0.1},
        },
    },
    "small/demo-movies": {
        "fusion": {"encoder_layers": 2, "encoder_tokens": 24, "max_entities": 6, "prompt_lr": 2e-4},
        "recommender": {"layers": 1, "context_tokens": 20, "training.lr": 2e-3},
        "generator": {"layers": 2, "prefix_length": 8, "training": {"batch_size": 8, "lr": 3e-4}},
    },
    "smoke": {
        "language_model": DISTILGPT2,
        "fusion": {
            "encoder": MINILM,
            "encoder_layers": 1,
            "encoder_tokens": 16,
            "entity_width": 32,
            "max_entities": 8,
            "training": FEW,
        },
        "recommender": {"layers": 1, "context_tokens": 12, "prefix_length": 2, "training": FEW},
        "generator": {
            "layers": 1,
            "context_tokens": 12,
            "response_tokens": 6,
            "vocabulary": "training",
            "prefix_length": 2,
            "training": FEW,
        },
    },
}
