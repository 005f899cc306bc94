"""NL2API: the filters from the whole dialogue, in one call or in two."""

from ....datasets import Query, TrainingData
from ....datasets.filters import grouped
from ...llm.scripts import Script
from ...llm.templates import Variables
from . import replies
from .extractor import Extracted
from .rival import Rival


class NL2API(Rival):
    def make_exemplars(self, data: TrainingData) -> None:
        cases = [
            {
                "turns": query.turns,
                "filters": answer.filters,
                "keys": list(grouped(answer.filters)),
                "evidence": self.evidence(query.turns, answer.filters),
            }
            for query, answer in self.pool
        ]
        self.exemplars = self.reasoned(cases[: self.shots])
        no_filter: Variables = {"filters": (), "keys": []}
        self.typical = max(self.exemplars or cases[:1], key=lambda case: len(case["keys"]), default=no_filter)

    def extract(self, query: Query) -> Script[Extracted]:
        filters = yield self.ask_template(
            "nl2api",
            self.exemplars,
            {"turns": query.turns},
            self.read_filters,
            self.typical,
            schema=self.schemas.filters(),
        )
        return filters or (), {}


class TwoStepNL2API(NL2API):
    """The keys first, then their values. With no key there is no second call."""

    def extract(self, query: Query) -> Script[Extracted]:
        typical = {**self.typical, "keys": self.typical["keys"] or [self.space.keys[0].name]}
        keys = yield self.ask_template(
            "keys", self.exemplars, {"turns": query.turns}, replies.keys, typical, schema=self.schemas.keys()
        )
        if not keys:
            return (), {"keys": []}
        asked = {"turns": query.turns, "keys": keys}
        schema = self.schemas.filters(only=keys)
        filters = yield self.ask_template("values", self.exemplars, asked, self.read_filters, typical, schema=schema)
        return [pair for pair in filters or () if pair.key in keys], {"keys": keys}
