"""Systems whose every answer changes with any part of the query, for tests that a query arrives unchanged."""

import random

from crsbench.systems import Extraction, Ranking, Response, System, Usage

MARKUP = "<img src=x onerror=\"document.title='ran'\"><b>bold</b>\x1b[2J"


class Sensitive(System):
    """It fails on `crash`, and repeats a message that starts with `say`."""

    tasks = ("recommend", "respond", "extract")
    writes_masks = True

    def fit(self, data, context):
        self.data, self.task = data, context.task
        self.demonstration = f"{data.train[0].id}:1"

    def predict(self, queries):
        assert len({query.dialogue for query in queries}) == len(queries)
        if any(query.turns[-1].text == "crash" for query in queries):
            raise RuntimeError("a private cause")
        return [getattr(self, self.task)(query, random.Random(repr(query))) for query in queries]

    def recommend(self, query, rng):
        return Ranking([item.id for item in rng.sample(self.data.catalogue, 120)])

    def respond(self, query, rng):
        if query.turns[-1].text.startswith("say "):
            details = {"sentence": MARKUP, "demonstrations": [self.demonstration]}
            return Response(f"{query.turns[-1].text} after {len(query.turns)}", details)
        title = rng.choice(self.data.catalogue).title
        return Response(rng.choice([f"Have you seen {title}?", f"You might like {title} or <movie> ."]))

    def extract(self, query, rng):
        key = rng.choice([key for key in self.data.space.keys if key.values])
        return Extraction({key.name: {rng.choice(key.values)}, "price": {"max": rng.randrange(900)}})


class Writing(Sensitive):
    """As an LLM does, it gives titles, some of them unknown or repeated, and writes no masks."""

    writes_masks = False
    ranking_depth = 20

    def recommend(self, query, rng):
        titles = [item.title for item in self.data.catalogue[:40]] + ["No Such Film (1999)"] * 5
        return Ranking(titles=rng.choices(titles, k=25), usage=Usage(calls=1, tokens_in=7, tokens_out=3))

    def respond(self, query, rng):
        return Response(f"Have you seen {rng.choice(self.data.catalogue).title}?")
