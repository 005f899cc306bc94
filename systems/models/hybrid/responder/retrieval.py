"""Trains the towers, stores them with the replies, and answers from what is stored."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .....datasets import MASK, Query, TrainingData, examples
from ....base import Context, Response
from ....neural.checkpoints import restore
from ....neural.runtime import reseed
from ....neural.training import Objective, sample_rows, train
from ..settings import ResponderSettings
from ..terms import Vocabulary
from .consensus import Consensus
from .features import context_bags, recent_texts, reply_bag, words
from .lending import Reply, distinct_replies, mentioned_topics
from .towers import Inputs, Towers
from .word_meanings import WordMeanings

_NAME = "hybrid-responder"
_TEXTS = "texts.json"
_FEWEST_EXAMPLES = 5
"""A term gets a vector only if this many training examples have it."""
_MIXER_RATE = 0.15
"""The mixers' learning rate, as a share of the schedule's. Each step moves all their weights, and few terms'."""


class _Reader:
    """Makes the towers' inputs."""

    def __init__(self, context_terms: Sequence[Vocabulary], reply_terms: Vocabulary, meanings: WordMeanings) -> None:
        self._context_terms, self._reply_terms, self._meanings = context_terms, reply_terms, meanings

    def contexts(self, queries: Sequence[Query]) -> Inputs:
        bags = list(map(context_bags, queries))
        matrices = [terms.matrix(each[place] for each in bags) for place, terms in enumerate(self._context_terms)]
        last_two = [self._meanings(recent_texts(query)[age] for query in queries) for age in (0, 1)]
        return Inputs(matrices, torch.cat(last_two, 1))

    def replies(self, texts: Sequence[str]) -> Inputs:
        return Inputs([self._reply_terms.matrix(map(reply_bag, texts))], self._meanings(texts))

    def towers(self, settings: ResponderSettings) -> Towers:
        return Towers(self.contexts([]), self.replies([]), settings.members, settings.width)


def write(
    settings: ResponderSettings, data: TrainingData, meanings: WordMeanings, context: Context, folder: Path
) -> None:
    """Train the towers, and store all that `Responder` needs besides the meanings."""
    schedule = settings.training
    cases = sample_rows(examples(data.train, "respond"), schedule, context)
    queries, texts = [case.query for case in cases], [case.answer.masked for case in cases]
    by_bag = [*zip(*map(context_bags, queries), strict=True), map(reply_bag, texts)]
    *context_terms, reply_terms = vocabularies = [Vocabulary(bags, _FEWEST_EXAMPLES) for bags in by_bag]
    del by_bag
    reader = _Reader(context_terms, reply_terms, meanings)
    contexts, replies = reader.contexts(queries), reader.replies(texts)
    reseed(context, _NAME)
    towers = reader.towers(settings)
    orders = torch.rand(len(cases), settings.members).argsort(0).numpy()  # each member meets the cases in its own order

    def loss(rows: list[int]) -> Tensor:
        batches = enumerate(orders[rows].T.tolist())
        return torch.stack([towers.loss(member, contexts.rows(at), replies.rows(at)) for member, at in batches]).mean()

    size = max(2, min(schedule.batch_size, math.ceil(len(cases) / settings.least_steps)))
    objective = Objective(_NAME, range(len(cases)), lambda _: 0, loss, rates={"mixers": _MIXER_RATE * schedule.lr})
    train(towers, objective, schedule.model_copy(update={"batch_size": size}), context, folder)
    stored = {"terms": [each.terms for each in vocabularies], "replies": distinct_replies(cases, data)}
    (folder / _TEXTS).write_text(json.dumps(stored), encoding="utf-8")


class Responder:
    def __init__(self, settings: ResponderSettings, meanings: WordMeanings, folder: Path) -> None:
        stored = json.loads((folder / _TEXTS).read_bytes())
        replies = list(map(Reply._make, stored["replies"]))
        *context_terms, reply_terms = map(Vocabulary.of, stored["terms"])
        self._settings, self._texts = settings, [reply.text for reply in replies]
        self._places = {words(text): place for place, text in enumerate(self._texts)}
        self._reader = _Reader(context_terms, reply_terms, meanings)
        self._towers = self._reader.towers(settings).eval()
        restore(self._towers, folder)
        with torch.no_grad():
            self._vectors = self._towers.replies(self._reader.replies(self._texts))
        self._log_times = torch.tensor([reply.times for reply in replies]).log()
        self._consensus = Consensus(self._texts)

        self.lendable = np.array([reply.topics is not None for reply in replies])
        """[replies]: whether some dialogue could borrow it."""
        topics = [reply.topics or () for reply in replies]
        self._topics = Vocabulary(topics, 1)
        self._topics_by_reply = self._topics.matrix(topics)

    @torch.no_grad()
    def respond(self, queries: Sequence[Query]) -> list[Response]:
        scores = self._towers.contexts(self._reader.contexts(queries)) @ self._vectors.T
        return [Response(self._choose(query, of_query)) for query, of_query in zip(queries, scores, strict=True)]

    def _choose(self, query: Query, scores: Tensor) -> str:
        """Every likely reply votes, but only one that the dialogue may borrow can win. With none, name an item."""
        settings, allowed = self._settings, torch.from_numpy(self._allowed(query))
        if not len(allowed):
            return MASK
        best = scores[allowed].topk(min(settings.candidates, len(allowed))).indices
        candidates = allowed[best].sort().values  # so that a tie goes to the earlier reply
        voters = (scores + self._log_times).topk(min(settings.voters, len(scores)))
        agreement = self._consensus.agreement(
            candidates.numpy(), voters.indices.numpy(), voters.values.softmax(0).numpy()
        )
        return self._texts[candidates[np.argmax(agreement + settings.specificity * scores[candidates].numpy())]]

    def _allowed(self, query: Query) -> np.ndarray:
        """The places of the lendable replies that bring up no new topic, and that have not been said already."""
        is_new = np.ones(len(self._topics), np.float32)
        is_new[self._topics.places(mentioned_topics(query))] = 0
        allowed = self.lendable & (self._topics_by_reply @ is_new == 0)
        unsaid = allowed.copy()
        said = (words(turn.masked) for turn in query.turns if turn.speaker == "recommender")
        unsaid[[self._places[each] for each in said if each in self._places]] = False
        return np.flatnonzero(unsaid if unsaid.any() else allowed)
