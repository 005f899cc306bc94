"""OperatorLLM: edits to the filters, one call for each of the customer's turns."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ....datasets import Filter, FilterExample, Query, TrainingData, Turn
from ....datasets.values import normal_filters
from ...llm.scripts import Script
from . import replies
from .clear import shows_an_offer, teaches_guessing
from .extractor import Extracted
from .operations import KINDS, Operation, apply, difference
from .rival import Rival
from .turn_labels import TurnLabels, exchanges


class OperatorLLM(Rival):
    def make_exemplars(self, data: TrainingData) -> None:
        pool = self.pool if self.needs_exemplars else []
        labels = TurnLabels(self.space, (pair for example in pool for pair in example.answer.filters))
        cases = [case for example in pool for case in self._cases(example, labels)]
        rng = random.Random(self.context.seed)
        rng.shuffle(cases)
        cases.sort(key=lambda case: (teaches_guessing(case["turns"], case["new"], self.space), case["is_whole"]))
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
        for turns in exchanges(query.turns):
            operations = yield self.ask_template(
                "operator", self.exemplars, {"turns": turns, "state": state}, read, typical, schema=schema
            )
            state = normal_filters(apply(state, operations or ()), self.keys)
            edits.append([operation.written() for operation in operations or ()])
        return state, {"operations": edits}

    def _cases(self, example: FilterExample, labels: TurnLabels) -> Iterator[dict[str, Any]]:
        """A case for each exchange or, if the labels leave those in doubt, one case for the whole dialogue."""
        states = labels.states(example)
        steps: list[tuple[Sequence[Turn], Sequence[Filter]]]
        if states is None:
            steps = [(example.query.turns, example.answer.filters)]
        else:
            steps = list(zip(exchanges(example.query.turns), states, strict=True))
        before: Sequence[Filter] = ()
        for turns, after in steps:
            operations = difference(before, after)
            new = [Filter(key, value) for _, key, values in operations for value in values]
            yield {
                "turns": turns,
                "is_whole": states is None,
                "state": before,
                "operations": [operation.written() for operation in operations],
                "kinds": {operation.op for operation in operations},
                "new": new,
                "evidence": self.evidence(turns, new),
            }
            before = after
