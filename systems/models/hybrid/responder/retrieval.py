"""Trains the towers, stores them with the replies, and answers from what is stored."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import torch

from .....datasets import Query, TrainingData, examples
from ....base import Context, Response
from ....neural.checkpoints import restore
from ....neural.runtime import reseed
from ....neural.training import Objective, sample_rows, train
from ..settings import ResponderSettings
from ..terms import Vocabulary
from .consensus import Consensus
from .features import context_terms, reply_terms
from .towers import Towers

_TEXTS = "texts.json"
_FEWEST_EXAMPLES = 3
"""A term gets a vector only if this many training examples have it."""


def write(settings: ResponderSettings, data: TrainingData, context: Context, folder: Path) -> None:
    """Train the towers, and store all that `Responder` needs."""
    schedule = settings.training
    cases = sample_rows(examples(data.train, "respond"), schedule, context)
    replies = [case.answer.masked for case in cases]
    context_bags, reply_bags = [context_terms(case.query) for case in cases], list(map(reply_terms, replies))
    of_contexts, of_replies = Vocabulary(context_bags, _FEWEST_EXAMPLES), Vocabulary(reply_bags, _FEWEST_EXAMPLES)
    context_matrix, reply_matrix = of_contexts.matrix(context_bags), of_replies.matrix(reply_bags)
    reseed(context, "hybrid-responder")
    towers = Towers(len(of_contexts), len(of_replies), settings.width)

    def loss(rows: list[int]) -> torch.Tensor:
        return towers.loss(context_matrix[rows], reply_matrix[rows])

    size = max(2, min(schedule.batch_size, math.ceil(len(cases) / settings.least_steps)))
    objective = Objective("hybrid-responder", range(len(cases)), lambda _: 0, loss)
    train(towers, objective, schedule.model_copy(update={"batch_size": size}), context, folder)
    texts = {"context_terms": of_contexts.terms, "reply_terms": of_replies.terms, "replies": replies}
    (folder / _TEXTS).write_text(json.dumps(texts), encoding="utf-8")


class Responder:
    def __init__(self, settings: ResponderSettings, folder: Path) -> None:
        texts = json.loads((folder / _TEXTS).read_bytes())
        self._settings, self._replies = settings, texts["replies"]
        self._terms, of_replies = Vocabulary([texts["context_terms"]], 1), Vocabulary([texts["reply_terms"]], 1)
        self._towers = Towers(len(self._terms), len(of_replies), settings.width)
        restore(self._towers, folder)
        self._vectors = self._towers.eval().replies(of_replies.matrix(map(reply_terms, self._replies))).detach()
        self._consensus = Consensus(self._replies)

    @torch.no_grad()
    def respond(self, queries: Sequence[Query]) -> list[Response]:
        scores = self._towers.contexts(self._terms.matrix(map(context_terms, queries))) @ self._vectors.T
        best = scores.topk(min(self._settings.voters, len(self._replies)))
        weights = (best.values / self._settings.temperature).softmax(1)
        return [
            Response(self._replies[voters[self._consensus.agreement(voters, of_voters).argmax()]])
            for voters, of_voters in zip(best.indices.numpy(), weights.numpy(), strict=True)
        ]
