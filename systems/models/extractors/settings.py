"""The extractors' settings. The defaults are the paper's, where it gives one."""

import re
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt

from ...llm.models import DEMO_LLM, SMALL_LLM
from ...llm.settings import LLM, PromptSettings
from ...llm.settings import PRESETS as LLM_PRESETS
from ...neural.settings import MINILM

_E5 = re.compile(r"\be5-(small|base|large)\b(?!-instruct)", re.IGNORECASE)
_E5_PREFIX = "query: "
"""The e5 models were trained with it. Texts of one kind that are compared with each other all get this one."""


class ExtractorSettings(PromptSettings):
    exemplars: NonNegativeInt = 10
    """How many fixed exemplars a prompt has. The seed picks them among the clearest."""
    curation: Literal["template", "llm"] = "llm"
    """What writes the sentences and summaries of PEARL's exemplars from their labels."""
    constrained: bool = True
    """Whether the back end is asked to hold replies to the filter space."""
    assistant_turns: Literal["whole", "questions"] = "whole"
    """How much of the assistant's turns a prompt shows. `questions` also keeps the offers that count if accepted."""
    encoder: str = MINILM
    encoder_instruction: str = ""
    """What goes before each text that is embedded. Left empty, an e5 model gets the prefix that it needs."""
    open_values: PositiveInt = 10
    """How many example values a prompt shows for an open key."""

    @property
    def encoder_prefix(self) -> str:
        return self.encoder_instruction or (_E5_PREFIX if _E5.search(self.encoder) else "")


class RivalSettings(ExtractorSettings):
    setup: Literal["basic", "icl", "cot"] = "basic"
    """No exemplars; fixed exemplars; or fixed exemplars with reasoning steps."""


class PearlSettings(ExtractorSettings):
    encoder: str = "intfloat/e5-small-v2"
    contextualisation: Literal["preferences", "summary"] = "preferences"
    selection: Literal["nearest", "fixed", "random"] = "nearest"
    retrieved: NonNegativeInt = 10
    """How many exemplars the picker sees."""
    use_pool: bool = True
    """Whether the labelled exemplars are in the index, beside the generated ones."""
    generated: NonNegativeInt = 1200
    attempts: NonNegativeInt = 4800
    """Generation stops after this many, however few were accepted."""
    contextualiser_llm: LLM | None = None
    picker_llm: LLM | None = None
    generator_llm: LLM | None = None


PRESETS: dict[str, dict[str, Any]] = LLM_PRESETS | {
    "smoke": LLM_PRESETS["smoke"] | {"exemplars": 2, "curation": "template"},
}
PEARL_PRESETS = PRESETS | {
    "small": PRESETS["small"] | {"encoder": MINILM},
    "smoke": PRESETS["smoke"] | {"encoder": MINILM, "retrieved": 2, "attempts": 2},
}

SMALL_SIZES: dict[str, dict[str, Any]] = {
    SMALL_LLM: {"assistant_turns": "questions", "exemplars": 5, "retrieved": 5, "generated": 50, "attempts": 100},
    DEMO_LLM: {"curation": "template", "attempts": 32},
}
"""What `small` cuts for the sake of its own models. With any other, the sizes are the paper's."""
