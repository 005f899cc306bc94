"""OperatorLLM: edits to the filters, one call for each of the customer's turns."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ....datasets import Filter, FilterExample, Query, TrainingData, Turn
from ....datasets.states import states
from ....datasets.values import normal_filters
from ...llm.scripts import Script
from . import replies
from .clear import shows_an_offer, teaches_guessing
from .extractor import Extracted
from .operations import KINDS, Operation, apply, difference
from .rival import Rival, evidence


class OperatorLLM(Rival):
    def make_exemplars(self, data: TrainingData) -> None:
        cases = [case for example in self.pool for case in _cases(example)]
        rng = random.Random(self.context.seed)
        rng.shuffle(cases)
        cases.sort(key=lambda case: teaches_guessing(case["turns"], case["new"], self.space))
        # Most turns add a filter or change nothing, so an accepted offer and one of each kind go first.
        first = [next((case for case in cases if kind in case["kinds"]), None) for kind in KINDS]
        offer = next((case for case in cases if shows_an_offer(case["turns"], case["new"], self.space)), None)
        chosen = list({id(case): case for case in [offer, *first, *cases] if case}.values())[: self.shots]
        self.exemplars = self.reasoned(rng.sample(chosen, len(chosen)))

    def extract(self, query: Query) -> Script[Extracted]:
        """A bad reply counts as no operation, so the earlier turns' filters stand."""
        read = partial(replies.operations, space=self.space)
        typical = {"operations": [Operation("update", self.space.keys[0].name, (query.id,)).written()]}
        typical = {**self.exemplars[0], **typical} if self.exemplars else typical
        schema = self.schemas.operations()
        state: Sequence[Filter] = ()
        edits = []
        for turns in _exchanges(query.turns):
            operations = yield self.ask_template(
                "operator", self.exemplars, {"turns": turns, "state": state}, read, typical, schema=schema
            )
            state = normal_filters(apply(state, operations or ()), self.keys)
            edits.append([operation.written() for operation in operations or ()])
        return state, {"operations": edits}


def _exchanges(turns: Sequence[Turn]) -> list[Sequence[Turn]]:
    """Each of the customer's turns, after the turn that it answers."""
    return [turns[max(place - 1, 0) : place + 1] for place, turn in enumerate(turns) if turn.speaker == "seeker"]


def _cases(example: FilterExample) -> Iterator[dict[str, Any]]:
    before: Sequence[Filter] = ()
    for turns, after in zip(_exchanges(example.query.turns), states(example), strict=True):
        operations = difference(before, after)
        new = [Filter(key, value) for _, key, values in operations for value in values]
        yield {
            "turns": turns,
            "state": before,
            "operations": [operation.written() for operation in operations],
            "kinds": {operation.op for operation in operations},
            "new": new,
            "evidence": evidence(turns, new),
        }
        before = after
