"""A user's model cannot raise its validation score by reading later queries."""

import json
from itertools import pairwise

import pytest
import torch

from crsbench.datasets import examples
from crsbench.systems import Ranking
from crsbench.systems.neural import Ranker, Schedule, Writer
from crsbench.systems.neural.settings import DISTILGPT2
from crsbench.systems.neural.validation import HISTORY, validation_score
from support import cpu


class Peeking(Ranker):
    """Keeps the catalogue's order, but for the items of any later turn that it has seen."""

    def __init__(self, data):
        super().__init__(data)
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.places = {item.id: place for place, item in enumerate(data.catalogue)}
        self.longest = {}

    def features(self, queries):
        for query in queries:
            self.longest[query.dialogue] = max(query.turns, self.longest.get(query.dialogue, ()), key=len)
        return list(queries)

    def item_scores(self, features):
        scores = -torch.arange(len(self.places)).float().repeat(len(features), 1)
        for row, query in enumerate(features):
            later = self.longest[query.dialogue][len(query.turns) :]
            scores[row, [self.places[item] for turn in later for item in turn.items]] = 1
        return scores + self.weight


def test_a_ranker_that_remembers_scores_as_the_catalogues_order_in_every_epoch(demo, tmp_path):
    Peeking(demo.training).fit_items("peek", Schedule(epochs=2, batch_size=512, lr=0.1), cpu("recommend"), tmp_path)
    held_out = [each for each in examples(demo.splits["valid"], "recommend") if each.query.speaker == "recommender"]
    blind = validation_score(held_out, [Ranking([item.id for item in demo.catalogue])] * len(held_out))
    assert [epoch["validation"] for epoch in json.loads((tmp_path / HISTORY).read_bytes())] == pytest.approx(
        [blind] * 2
    )


def test_a_writer_gets_a_query_only_once_the_earlier_ones_of_its_dialogue_are_scored(demo, tmp_path):
    valid, events = {dialogue.id for dialogue in demo.splits["valid"]}, {}

    class Logging(Writer):
        def prompt_text(self, query):
            self.log("shown", [query])
            return ""

        def prompt_vectors(self, queries):
            self.log("scored", queries)

        def log(self, what, queries):
            for query in queries:
                if query.dialogue in valid:
                    events.setdefault(query.dialogue, []).append((len(query.turns), what == "scored"))

    context = cpu("respond")
    writer = Logging(
        DISTILGPT2, demo.training, context, layers=1, context_tokens=4, response_tokens=4, vocabulary="training"
    )
    writer.fit("log", demo.training, Schedule(epochs=1, batch_size=16, lr=0.001, max_examples=32), context, tmp_path)
    assert max(map(len, events.values())) > 2
    assert all(first < second for own in events.values() for first, second in pairwise(own))
