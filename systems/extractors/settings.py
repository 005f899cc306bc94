"""The extractors' settings. The defaults are the paper's, where it gives one."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, NonNegativeFloat, NonNegativeInt, PositiveInt

from ...datasets.fields import parse_json
from ..base import Settings
from ..llm.address import parse
from ..neural.settings import MINILM


def _llm(name: str) -> str:
    parse(name)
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
_MISTRAL = "hf:mistralai/Mistral-7B-Instruct-v0.3"
_SMOLLM_360M, _SMOLLM_135M = "hf:HuggingFaceTB/SmolLM2-360M-Instruct", "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
PRESET_LLMS = (_MISTRAL, _SMOLLM_360M, _SMOLLM_135M)
OTHER_REPLY_TOKENS = 4096
"""For any other model, since it may think before it answers."""

LLM = Annotated[str, AfterValidator(_llm)]
Effort = Annotated[
    Literal["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"], BeforeValidator(_effort)
]


class ExtractorSettings(Settings):
    llm: LLM = _MISTRAL
    temperature: NonNegativeFloat | None = 0.0
    reply_tokens: PositiveInt | None = None
    """The longest reply, which is doubled for one with reasoning steps. By default it depends on the model."""
    preset_reply_tokens: PositiveInt = 1024
    """Stands in for `reply_tokens` with the presets' own models, which do not think."""
    reasoning_effort: Effort = "default"
    """How much a reasoning model thinks. `none` turns thinking off, and `default` leaves it to the model."""
    request_fields: Annotated[str, AfterValidator(_request_fields)] | None = None
    """A JSON object of further fields for each request."""
    check_prompt_length: bool = True
    """Whether to stop when a server counts far fewer tokens than a prompt has."""
    exemplars: NonNegativeInt = 10
    """How many fixed exemplars a prompt has. The seed picks them."""
    curation: Literal["template", "llm"] = "llm"
    """What writes the exemplars' sentences and reasoning steps from their labels."""
    encoder: str = MINILM
    encoder_instruction: str = ""
    open_values: PositiveInt = 10
    """How many example values a prompt shows for an open key."""
    prompts: str | None = None
    """A folder of templates that replace the built-in ones of the same names."""


class BaselineSettings(ExtractorSettings):
    setup: Literal["basic", "icl", "cot"] = "basic"
    """No exemplars; fixed exemplars; or fixed exemplars with reasoning steps."""


class PearlSettings(ExtractorSettings):
    contextualisation: Literal["preferences", "summary"] = "preferences"
    selection: Literal["nearest", "fixed", "random"] = "nearest"
    retrieved: NonNegativeInt = 10
    """How many exemplars the picker sees."""
    use_pool: bool = True
    """Whether the labelled exemplars are in the index, beside the generated ones."""
    generated: NonNegativeInt = 1200
    attempts: NonNegativeInt = 2400
    """Generation stops after this many, however few were accepted."""
    contextualiser_llm: LLM | None = None
    picker_llm: LLM | None = None
    generator_llm: LLM | None = None


PRESETS: dict[str, dict[str, Any]] = {
    "small": {"llm": _SMOLLM_360M, "preset_reply_tokens": 256, "curation": "template"},
    "smoke": {
        "llm": _SMOLLM_135M,
        "preset_reply_tokens": 24,
        "exemplars": 2,
        "curation": "template",
    },
}

PEARL_PRESETS = {
    "small": PRESETS["small"] | {"attempts": 32},
    "smoke": PRESETS["smoke"] | {"retrieved": 2, "attempts": 2},
}
