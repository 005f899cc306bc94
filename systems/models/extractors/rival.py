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

    def evidence(self, turns: Sequence[Turn], filters: Sequence[Filter]) -> list[dict[str, Any]]:
        """For each filter, who said it and in which words, where that can be found.

        The assistant's words are evidence only for a key for which an accepted offer counts.
        """
        requests = [turn for turn in turns if turn.speaker == "seeker"]
        clues = []
        for pair in filters:
            counted = turns if pair.key in self.space.accepting_offers else requests
            mention = first_mention(counted, pair)
            speaker, words = (counted[mention[0]].speaker, mention[1]) if mention else (None, None)
            clues.append({"pair": pair, "speaker": speaker, "words": words})
        return clues
