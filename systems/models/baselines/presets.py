"""The baselines' presets. They were chosen on ReDial's and INSPIRED's validation dialogues."""

from typing import Any

from ...neural.settings import DISTILGPT2, FEW, MINILM
from ...presets import flatten

Presets = dict[str, dict[str, Any]]


def _joined(*parts: Presets) -> Presets:
    """Later parts win."""
    joined: Presets = {}
    for part in parts:
        for preset, changes in part.items():
            joined[preset] = joined.get(preset, {}) | flatten(changes)
    return joined


def _recommender(small: dict[str, Any], redial: dict[str, Any], smoke: dict[str, Any]) -> Presets:
    presets = {"small": small, "small/redial": redial, "smoke": smoke}
    return {preset: {"recommender": changes} for preset, changes in presets.items()}


_ITEMS = _recommender(
    {"training": {"epochs": 3, "batch_size": 64, "lr": 3e-3}},
    {"training": {"epochs": 2, "batch_size": 256}},
    {"training": FEW},
)
_GRAPH = _joined(_ITEMS, _recommender({"bases": 2}, {"training.lr": 5e-3}, {"width": 16, "bases": 2}))
_SMOOTHED = _recommender({"training": {"epochs": 8, "smoothing": 0.5}}, {"training.smoothing": 0.0}, {})
_WORDS = _joined(_GRAPH, _SMOOTHED, _recommender({"max_words": 48}, {}, {}))
_PRETRAINED = _recommender(
    {"pretraining": {"epochs": 1, "batch_size": 64, "lr": 3e-3}}, {"pretraining.batch_size": 256}, {"pretraining": FEW}
)

_FROM_NOTHING: Presets = {
    "small": {"generator": {"width": 128, "least_count": 3, "training": {"epochs": 7, "lr": 3e-3, "clip": 1.0}}},
    "small/redial": {"generator.training": {"epochs": 2, "batch_size": 64}},
    "smoke": {"generator": {"width": 16, "response_tokens": 6, "training": FEW}},
}
_TRANSFORMER = _joined(_FROM_NOTHING, {name: {"generator.context_tokens": 40} for name in ("small", "smoke")})
_RECURRENT = {name: {"generator": {"turns": 3, "turn_tokens": 20}} for name in ("small", "smoke")}

KBRD = _joined(_GRAPH, _TRANSFORMER)
TREA = _joined(_WORDS, _TRANSFORMER)
KGSF = _joined(TREA, _PRETRAINED, {"paper/inspired": {"recommender.training.smoothing": 0.8}})
VRICR = _joined(
    KBRD,
    _PRETRAINED,
    _recommender(
        {"encoder": MINILM, "context_tokens": 24, "hidden": 32},
        {},
        {"encoder": MINILM, "encoder_layers": 1, "context_tokens": 12, "hidden": 8, "tails": 20, "graph_tails": 12},
    ),
)
REDIAL = _joined(
    _ITEMS,
    _recommender({"hidden": 256, "training.epochs": 8}, {"training": {"epochs": 3, "lr": 1e-2}}, {"hidden": 16}),
    _FROM_NOTHING,
    _RECURRENT,
)
TEXTCNN = _joined(
    _ITEMS,
    _SMOOTHED,
    _recommender(
        {"context_tokens": 64, "width": 128, "filters": 128},
        {"training": {"epochs": 4, "lr": 5e-3}},
        {"width": 16, "filters": 8},
    ),
)
BERT = _recommender(
    {
        "encoder": MINILM,
        "layers": 2,
        "context_tokens": 40,
        "dropout": 0.0,
        "head_lr": 3e-3,
        "training": {"epochs": 6, "batch_size": 32, "lr": 5e-4, "smoothing": 0.5},
    },
    {"training": {"epochs": 1, "batch_size": 128, "smoothing": 0.0}},
    {"encoder": MINILM, "layers": 1, "context_tokens": 12, "training": FEW},
)

_SHORT = {"vocabulary": "training", "dropout": 0.0}
DIALOGPT: Presets = {
    "small": {
        "generator": _SHORT | {"context_tokens": 24, "training": {"epochs": 1, "lr": 2e-4, "max_examples": 2400}}
    },
    "smoke": {"generator": _SHORT | {"layers": 1, "context_tokens": 12, "response_tokens": 6, "training": FEW}},
}
GPT2 = _joined(DIALOGPT, {name: {"language_model": DISTILGPT2} for name in ("small", "smoke")})
BART = _joined(DIALOGPT, {"small": {"generator.training.lr": 1e-4}})
