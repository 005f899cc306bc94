"""The simulator that answers in an LLM's own words."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...datasets import TrainingData
from ..base import Context
from ..llm.scripts import Script
from ..llm.settings import PromptSettings
from ..llm.system import TemplatedSystem
from .base import Simulator, Talk
from .facts import Facts
from .scripted import REFUSAL

_TURNS = 8
"""The latest turns that the model reads."""


class Customer(TemplatedSystem[PromptSettings]):
    settings_type = PromptSettings
    prompts_folder = Path(__file__).with_name("prompts")

    @property
    def prompts_fingerprint(self) -> str:
        return self.templates.fingerprint

    def prepare(self, data: TrainingData) -> None:
        self._facts = Facts(data)

    def say(self, talks: Sequence[Talk]) -> list[str]:
        """A reply that cannot be used is a plain refusal."""
        replies = [outcome.result for outcome in self._run([self._say(talk) for talk in talks])]
        if not all(replies):
            self._note_once("Some of the simulator's replies were empty or cut off, and became a plain refusal.")
        return [text or REFUSAL for text in replies]

    def _say(self, talk: Talk) -> Script[str | None]:
        facts, story = self._facts.of(talk.target), self._facts.story(talk.target)
        text: str | None = yield self.ask(self.render("customer", turns=talk.turns[-_TURNS:], facts=facts, story=story))
        return text and text.partition("\nAssistant:")[0].removeprefix("Customer:").strip()


class Prompted(Simulator):
    """A customer whom an LLM plays. It knows the target's attributes and plot, but not its title."""

    def __init__(self, settings: PromptSettings) -> None:
        self.customer = Customer(settings)

    def llms(self) -> Mapping[str, str]:
        return {"simulator": self.customer.settings.llm}

    def revisions(self, context: Context) -> Mapping[str, str]:
        return self.customer.revisions(context)

    def prepare(self, data: TrainingData, context: Context) -> None:
        super().prepare(data, context)
        self.customer.fit(data, context)

    def answer(self, talks: Sequence[Talk]) -> list[str]:
        return self.customer.say(talks)
