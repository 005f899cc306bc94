"""What PEARL's rivals, NL2API and OperatorLLM, share: the set-ups with no exemplars, exemplars, and reasoning."""

from collections.abc import Sequence
from typing import Any

from ....datasets import Filter, Turn
from ....datasets.states import first_mention
from ...llm.templates import Variables
from .extractor import Extractor
from .settings import RivalSettings


class Rival(Extractor[RivalSettings]):
    settings_type = RivalSettings

    def __init__(self, settings: RivalSettings) -> None:
        super().__init__(settings)
        self.shots = 0 if settings.setup == "basic" else settings.exemplars
        self.templates.shared["reasoning"] = settings.setup == "cot"

    @property
    def needs_exemplars(self) -> bool:
        return self.shots > 0

    def reasoned(self, cases: Sequence[Variables]) -> list[Variables]:
        """The cases, each with its reasoning `steps` in the `cot` set-up.

        A template writes them. An LLM that is shown the label retells the chat, and does not derive the filters.
        """
        if self.settings.setup != "cot":
            return list(cases)
        return [{**case, "steps": self.plain_text("reasoning", case)} for case in cases]


def evidence(turns: Sequence[Turn], filters: Sequence[Filter]) -> list[dict[str, Any]]:
    """For each filter, who first brought it up and in which words, where that can be found."""
    mentions = [first_mention(turns, pair) for pair in filters]
    return [
        {"pair": pair, "speaker": mention and turns[mention[0]].speaker, "words": mention and mention[1]}
        for pair, mention in zip(filters, mentions, strict=True)
    ]
