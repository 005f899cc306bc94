"""The extractors' settings. The defaults are the paper's, where it gives one."""

from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt

from ...llm.settings import LLM, LLMSettings
from ...llm.settings import PRESETS as LLM_PRESETS
from ...neural.settings import MINILM


class ExtractorSettings(LLMSettings):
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


class RivalSettings(ExtractorSettings):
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
    "small": LLM_PRESETS["small"] | {"curation": "template"},
    "smoke": LLM_PRESETS["smoke"] | {"exemplars": 2, "curation": "template"},
}

PEARL_PRESETS = {
    "small": PRESETS["small"] | {"attempts": 32},
    "smoke": PRESETS["smoke"] | {"retrieved": 2, "attempts": 2},
}
