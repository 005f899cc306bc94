"""What a judge is asked to rate, and on which scale."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Rubric(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    name: str
    unit: Literal["turn", "conversation"] = "turn"
    """What one rating is for: a message of the assistant, or all its messages in a talk."""
    question: str = Field(min_length=1, max_length=2000)
    guidance: str = Field(default="", max_length=8000)
    levels: tuple[str, ...] = Field(min_length=2, max_length=9)
    """What each rating means, from 1, the worst. With at most nine, a rating is one token."""

    with_turns: str | None = None
    """A built-in rubric for turns. Half of a conversation's rating is then the mean of its turns' ratings on that."""

    @property
    def of_turns(self) -> "Rubric | None":
        return built_in_rubrics()[self.with_turns] if self.with_turns else None

    @property
    def ratings(self) -> tuple[str, ...]:
        return tuple(str(rating) for rating in range(1, len(self.levels) + 1))


@cache
def built_in_rubrics() -> dict[str, Rubric]:
    table = tomllib.loads((files(__package__) / "rubrics.toml").read_text(encoding="utf-8"))
    return {name: Rubric(name=name, **entry) for name, entry in table.items()}
