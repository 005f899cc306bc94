"""The simulators that answer by template."""

import random
from collections.abc import Sequence

from ...datasets import TrainingData
from ..base import Context
from .base import Simulator, Talk
from .facts import Facts

REFUSAL = "None of those, thanks."


class Silent(Simulator):
    """Only turns down what was shown. It is the control, since five lists hold more items than one."""

    def answer(self, talks: Sequence[Talk]) -> list[str]:
        return [REFUSAL for _ in talks]


class Attributes(Simulator):
    """Gives one more true fact of the target in each round, in an order that the seed and the talk decide."""

    def prepare(self, data: TrainingData, context: Context) -> None:
        super().prepare(data, context)
        self._facts = Facts(data)

    def answer(self, talks: Sequence[Talk]) -> list[str]:
        return [self._answer(talk) for talk in talks]

    def _answer(self, talk: Talk) -> str:
        facts = self._facts.of(talk.target)
        random.Random(f"{self.context.seed} {talk.id}").shuffle(facts)
        if talk.round > len(facts):
            return REFUSAL
        key, value = facts[talk.round - 1]
        return f"{REFUSAL} I would like something {f'whose {key} is' if key else 'to do with'} {value}."
