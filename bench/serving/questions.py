"""What a model is asked: the `http` system's request, in which only `messages` is required."""

import json
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, StrictInt, ValidationError

from ...core.characters import whole_characters
from ...core.errors import InputError, invalid
from ...systems.base import DEFAULT_DEPTH
from ...systems.models.http.linked import Linked

_EXAMPLE = '{"messages": [{"role": "user", "content": "Hello"}]}'


class Question(BaseModel):
    """Other fields of the request, such as `id` and `seed`, are passed over, and so is any that is null."""

    messages: list[dict[str, Any]]
    task: str | None = None
    """Without one, the model does all its tasks."""
    depth: StrictInt = Field(default=10, ge=1, le=DEFAULT_DEPTH, validation_alias=AliasChoices("depth", "k"))
    linked: Linked | None = None


def read_question(body: bytes) -> Question:
    """Raises `InputError` for a body that is no such request."""
    try:
        # JSON can hold half an emoji, which no tokeniser takes.
        request = json.loads(whole_characters(json.dumps(json.loads(body), ensure_ascii=False)))
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise InputError(f"The request must be a JSON object, such as {_EXAMPLE}.")
    try:
        return Question.model_validate({name: value for name, value in request.items() if value is not None})
    except ValidationError as error:
        raise invalid("Bad request", error) from None
