"""The settings of `hybrid`. They were chosen on ReDial's and INSPIRED's validation dialogues."""

from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ...base import Settings
from ...neural.settings import MINILM, Schedule

LARGE_CATALOGUE = 8192
"""Above this many items, costs are bounded by sampling this many, and the encoder may compute in bf16."""


class ResponderSettings(Settings):
    width: PositiveInt = 48
    members: PositiveInt = 4
    """Pairs of towers trained side by side, whose scores are averaged."""
    training: Schedule = Schedule(epochs=2, batch_size=256, lr=2e-2, weight_decay=0.1, clip=5.0)
    least_steps: PositiveInt = 128
    """With too little data for this many steps an epoch, batches shrink."""
    candidates: PositiveInt = 100
    """The answer is one of this many best-scored replies, of those that the dialogue may borrow."""
    voters: PositiveInt = 1000
    """A candidate is compared with this many of the likeliest training replies."""
    specificity: NonNegativeFloat = 0.035
    """The weight of a candidate's own score, beside its agreement with the voters. Higher gives more varied replies."""


CHOOSING = {"candidates", "voters", "specificity"}
"""The responder's settings that training does not read."""


class HybridSettings(Settings):
    width: PositiveInt = 128
    members: PositiveInt = 4
    """Models trained side by side, whose log-probabilities are averaged."""
    encoder: str | None = MINILM
    """The frozen sentence encoder of descriptions and words. Without one, no pretrained model is used."""
    turns: PositiveInt = 10
    """The latest turns whose words are read."""
    max_items: PositiveInt = 16
    """The latest mentioned items that are read."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    later: float = Field(default=0.15, ge=0, lt=1)
    """The share of the loss that goes to the new items of the dialogue's later turns."""
    seeker_weight: PositiveFloat = 0.5
    """The weight of the seeker's turns in the loss, where the recommender's have 1."""
    recency: NonNegativeFloat = 1.0
    """The last training dialogue weighs 1 + this, and the first 1."""
    apart: float = Field(default=0.05, ge=0, lt=1)
    """A training dialogue's counts leave out this share of the file on each side of it.

    Dialogues collected together share people and fashions, so counts over them promise more than they give on new data.
    """
    training: Schedule = Schedule(epochs=1, batch_size=128, lr=5e-3, weight_decay=0.5, clip=5.0)
    least_steps: PositiveInt = 128
    """With too little data for this many steps an epoch, batches shrink, and the rate with the root of their size."""
    responder: ResponderSettings = ResponderSettings()


_SMOKE = {"width": 16, "members": 2, "least_steps": 16}
PRESETS: dict[str, dict[str, Any]] = {"smoke": {**_SMOKE, "responder": _SMOKE}}
