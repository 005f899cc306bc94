"""`llm`: asks for a list of titles, as He et al. (2023) did, or for the recommender's next turn."""

import math
from collections.abc import Sequence

from ....datasets import InputError, Query, TrainingData
from ....datasets.examples import TurnTask, by_popularity, recommender_examples
from ....datasets.model import TaskName
from ....datasets.reasoning import without_reasoning
from ...base import Prediction, Ranking, Response
from ...llm.messages import Message, Reply
from ...llm.scripts import Ask, Script
from ...llm.service import Call
from .base import ChatSystem
from .demonstrations import TURNS, Demonstrations
from .settings import PROMPTED_PRESETS, PromptedSettings

_TITLES_IN_A_REPLY = 10
"""How many titles surely fit the usual limit on a reply's tokens."""
_TYPICAL_RESPONSE = "That sounds good. Have you thought of trying something a little different this time?"


class Prompted(ChatSystem[PromptedSettings]):
    tasks = ("recommend", "respond")
    version = 2
    settings_type = PromptedSettings
    presets = PROMPTED_PRESETS

    def __init__(self, settings: PromptedSettings) -> None:
        super().__init__(settings)
        self.ranking_depth = settings.depth

    @classmethod
    def unread_settings(cls, settings: PromptedSettings, task: TaskName) -> Sequence[str]:
        """A template of the user's may name the depth in any task."""
        if task == "recommend":
            return []
        return ["seeker_turns"] if settings.prompts else ["seeker_turns", "depth"]

    def check(self, data: TrainingData, task: TaskName) -> None:
        learns = self.settings.demonstrations != "zero-shot"
        if learns and not recommender_examples(data.train, _turn_task(task)):
            raise InputError("it needs training dialogues to take demonstrations from. Add a train file.")

    def prepare(self, data: TrainingData) -> None:
        super().prepare(data)
        settings, context = self.settings, self.context
        listed = data.catalogue if len(data.catalogue) <= settings.listed_items else ()
        self.templates.shared |= {"depth": min(settings.depth, len(data.catalogue)), "catalogue": listed}
        popular = by_popularity(data)[: settings.depth]
        self._typical_list = "\n".join(f"{place}. {self.titles[id]}" for place, id in enumerate(popular, start=1))
        self._demonstrations = None
        if settings.demonstrations != "zero-shot":
            task, retrieved = _turn_task(context.task), settings.demonstrations == "retrieved"
            self._demonstrations = Demonstrations(data, task, settings.shots, context.seed, retrieved=retrieved)

    def script(self, query: Query) -> Script[Prediction | None]:
        with self.context.stopwatch("retrieval"):
            shown = self._demonstrations(query) if self._demonstrations else ()
        cases = [
            {
                "turns": example.query.turns[-TURNS:],
                "text": example.answer.text,
                "titles": [self.titles[id] for id in example.targets],
            }
            for example in shown
        ]
        messages = self.render(self.context.task, turns=self.shown_turns(query), demonstrations=cases)
        details = {"demonstrations": [example.query.id for example in shown]} if shown else {}
        if self.context.task == "recommend":
            titles = yield self._ask_for_titles(messages)
            return Ranking(titles=titles or (), details=details)
        text = yield self._ask_for_turn(messages)
        return Response(text or "", details)

    def _ask_for_titles(self, messages: Sequence[Message]) -> Ask:
        """A list that was cut off is read up to its last whole line."""

        def read(reply: Reply) -> list[str] | None:
            text = reply.text.rpartition("\n")[0] if reply.truncated else reply.text
            return self.resolver.titles_in(text) or None

        llm, depth = self.settings.llm, self.settings.depth
        request = self._request(llm, tuple(messages), f"\n{depth + 1}.", math.ceil(depth / _TITLES_IN_A_REPLY))
        return Ask("recommend", Call(llm, request, self._typical_list), read, reads_truncated=True)

    def _ask_for_turn(self, messages: Sequence[Message]) -> Ask:
        """A model may start with its speaker's name, or go on to write the customer's answer."""

        def read(reply: Reply) -> str | None:
            text = without_reasoning(reply.text).text.partition("\nCustomer:")[0]
            return text.strip().removeprefix("Assistant:").strip() or None

        request = self._request(self.settings.llm, tuple(messages), "\nCustomer:")
        return Ask("respond", Call(self.settings.llm, request, _TYPICAL_RESPONSE), read)


def _turn_task(task: TaskName) -> TurnTask:
    return "recommend" if task == "recommend" else "respond"
