"""The settings of `llm` and `llm-rerank`."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from ...base import DEFAULT_DEPTH
from ...llm.settings import PRESETS, PromptSettings


class ChatSettings(PromptSettings):
    domain: str = ""
    """What is recommended, in the plural. By default it is the dataset's own word, or else `items`."""
    turns: PositiveInt | None = None
    """How many of the latest turns a prompt shows. None means all."""
    seeker_turns: bool = False
    """Whether to recommend at the seeker's turns too, which only `paper` on ReDial scores."""


class PromptedSettings(ChatSettings):
    depth: int = Field(default=20, ge=1, le=DEFAULT_DEPTH)
    """How many titles it asks for."""
    demonstrations: Literal["zero-shot", "fixed", "retrieved"] = "zero-shot"
    shots: PositiveInt = 3
    """How many demonstrations a prompt has, if it has any."""
    listed_items: NonNegativeInt = 200
    """A catalogue with up to this many items is listed in the prompt."""


class RerankSettings(ChatSettings):
    base: str = "hybrid"
    """The recommender whose candidates it reorders."""
    member_preset: str = "small"
    candidates: int = Field(default=20, ge=2, le=DEFAULT_DEPTH)
    method: Literal["auto", "likelihood", "list"] = "auto"
    """`auto` is `likelihood` where the back end can score any text, and else `list`."""
    shuffles: PositiveInt = 3
    """With `list`: in how many random orders the candidates are shown."""
    constrained: bool = True
    """With `list`: whether the back end is asked to hold replies to the candidates' numbers."""


PROMPTED_PRESETS = PRESETS | {"smoke": PRESETS["smoke"] | {"depth": 3, "listed_items": 0, "turns": 2}}
RERANK_PRESETS = PRESETS | {"smoke": PRESETS["smoke"] | {"candidates": 3, "turns": 2}}
