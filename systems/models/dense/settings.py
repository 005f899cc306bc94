"""The settings of `dense`. They were chosen on ReDial's and INSPIRED's validation dialogues."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from ...base import Settings
from ...neural.settings import MINILM


class DenseSettings(Settings):
    encoder: str = MINILM
    """Any sentence-transformers model, by name or folder."""
    turns: PositiveInt = 4
    """The latest turns whose text is embedded."""
    mentions: NonNegativeFloat = 0.7
    """The weight of the mentioned items' descriptions, where the turns' text has 1."""
    decay: float = Field(default=0.9, gt=0, le=1)
    """The factor by which a mention's weight falls for each turn back."""
