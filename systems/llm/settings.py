"""The settings that all LLM systems have."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, NonNegativeFloat, PositiveInt

from ...datasets.files.fields import parse_json
from ..base import Settings
from .backends.registry import check_name
from .models import DEMO_LLM, PAPER_LLM, SMALL_LLM, SMOKE_LLM


def _llm(name: str) -> str:
    check_name(name)
    return name.strip()


def _effort(value: object) -> object:
    """`--set` turns `none` into None, and here that word is a value."""
    if value is None or value is False or str(value).lower() == "off":
        return "none"
    return value.lower() if isinstance(value, str) else value


def _request_fields(text: str) -> str:
    try:
        fields = parse_json(text)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise ValueError('write a JSON object, such as {"top_p": 0.9}.')
    if taken := sorted(fields.keys() & _OUR_FIELDS):
        raise ValueError(f"crsbench sets '{taken[0]}' itself. Leave it out; `bench list SYSTEM` shows the settings.")
    return json.dumps(fields, sort_keys=True)


_OUR_FIELDS = {"model", "messages", "stream", "max_tokens", "max_completion_tokens"}
OTHER_REPLY_TOKENS = 4096
"""The reply's limit for a model that is not one of the presets', since it may think before it answers."""

LLM = Annotated[str, AfterValidator(_llm)]
Effort = Annotated[
    Literal["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"], BeforeValidator(_effort)
]


class LLMSettings(Settings):
    """The settings of an `LLMSystem`. Subclass it to add your own.

    Attributes:
        llm: The model, as `--llm` names it.
        temperature: For sampling. None sends none. A model that refuses it is asked without, and reports say so.
        reply_tokens: The longest reply. By default it depends on the model.
        preset_reply_tokens: Stands in for `reply_tokens` with the presets' own models, which do not think.
        reasoning_effort: How much a reasoning model thinks. `none` turns that off, and `default` leaves it as it is.
        request_fields: A JSON object of further fields for each request.
        check_prompt_length: Whether to probe for prompts that the server cuts, and to stop at one.
    """

    llm: LLM = PAPER_LLM
    temperature: NonNegativeFloat | None = 0.0
    reply_tokens: PositiveInt | None = None
    preset_reply_tokens: PositiveInt = 1024
    reasoning_effort: Effort = "default"
    request_fields: Annotated[str, AfterValidator(_request_fields)] | None = None
    check_prompt_length: bool = True


class PromptSettings(LLMSettings):
    """The settings of a built-in system whose prompts are templates."""

    prompts: str | None = None
    """A folder of templates that replace the built-in ones of the same names."""


PRESETS: dict[str, dict[str, Any]] = {
    "small": {"llm": SMALL_LLM, "preset_reply_tokens": 256},
    **{f"small/demo-{name}": {"llm": DEMO_LLM} for name in ("movies", "laptops", "laptops-typed")},
    "smoke": {"llm": SMOKE_LLM, "preset_reply_tokens": 24},
}
