"""The settings of `mentions` and `mentions-llm`. They were chosen on the validation dialogues of MultiWOZ-H and SGD."""

from pydantic import Field, PositiveFloat

from ...base import Settings
from ...llm.settings import PromptSettings


class MentionsSettings(Settings):
    finder: PositiveFloat = 5.0
    """This and the next four are the classifiers' inverse regularisation strength."""
    topic: PositiveFloat = 2.0
    mention: PositiveFloat = 2.0
    key: PositiveFloat = 1.0
    candidate: PositiveFloat = 10.0
    folds: int = Field(default=5, ge=2)
    threshold: float = Field(default=0.42, gt=0, lt=1)


class CheckedMentionsSettings(MentionsSettings, PromptSettings):
    doubt: float = Field(default=0.2, gt=0, lt=0.5)
    """The LLM is asked about each value whose chance is between this and 1 less this."""
