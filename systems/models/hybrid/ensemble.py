"""Trains the members on the same batches, and ranks with them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from ....datasets import Dialogue, Query, TrainingData, examples
from ...base import DEFAULT_DEPTH, Context, Ranking
from ...neural.batching import chunks
from ...neural.ranker import rankings
from ...neural.training import Objective, sample_rows, train, validation_examples
from ...neural.validation import keep_ranking_floor, validation_score
from ...sparse.incidence import incidence
from .candidates import ALL, Candidates
from .model import Items, Member
from .rows import Reader, Row
from .settings import HybridSettings
from .signals import Signals, TrainingWords
from .terms import Terms

_PREDICTION_BATCH = 256
_SCORES_AT_ONCE = 2**22
"""A large catalogue makes the prediction batch smaller, since each query holds every signal for every item."""


class _Case(NamedTuple):
    row: Row
    targets: list[int]
    later: list[int]
    """The places of the new items that later turns bring."""


class Ensemble(nn.Module):
    def __init__(
        self, settings: HybridSettings, data: TrainingData, words: TrainingWords, meanings: Tensor | None = None
    ) -> None:
        """`meanings` are frozen unit vectors [items, any width]."""
        super().__init__()
        meanings = torch.zeros(len(data.catalogue), 1) if meanings is None else meanings
        self._settings, self._data = settings, data
        terms = Terms(data, words.spoken)
        self.reader = Reader(terms, data, settings)
        places = self.reader.places
        by_dialogue = [examples([dialogue], "recommend") for dialogue in data.train]
        targets = [[places[item] for item in example.targets] for own in by_dialogue for example in own]
        held = [sorted({places[item] for turn in dialogue.turns for item in turn.items}) for dialogue in data.train]
        self.signals = Signals(
            terms,
            held,
            words,
            np.repeat(np.arange(len(data.train)), list(map(len, by_dialogue))),
            incidence(targets, len(places)),
            meanings,
            int(settings.apart * len(data.train)),
        )
        self._candidates = Candidates(incidence(held, len(places)).sum(0) > 0)
        self._members = [Member(terms, meanings, self._candidates, settings) for _ in range(settings.members)]
        self.members = nn.ModuleList(self._members)
        self._items: list[Items] = []

    def train(self, mode: bool = True) -> Self:
        """The items' vectors are kept from one `rank` to the next, until the mode is set again."""
        self._items = []
        return super().train(mode)

    @torch.no_grad()
    def rank(self, queries: Sequence[Query], depth: int = DEFAULT_DEPTH) -> list[Ranking]:
        catalogue, ranked = self._data.catalogue, []
        self._items = self._items or [member.items(ALL) for member in self._members]
        for part in chunks(queries, min(_PREDICTION_BATCH, math.ceil(_SCORES_AT_ONCE / len(catalogue)))):
            batch = self.reader.batch([self.reader.row(query) for query in part])
            signals = self.signals(batch)
            log_p = [member(batch, signals, items) for member, items in zip(self._members, self._items, strict=True)]
            ranked += rankings(torch.stack(log_p).mean(0), catalogue, depth)
        return ranked

    def fit(self, context: Context, folder: Path) -> None:
        schedule = self._settings.training
        held_out = validation_examples(self._data, schedule, context)

        def validate() -> float:
            return validation_score(held_out, self.rank([e.query for e in held_out]))

        cases = sample_rows(self._cases(), schedule, context)
        objective = Objective("hybrid", cases, lambda _: 0, self._loss, validate if held_out else None)
        size = min(schedule.batch_size, math.ceil(len(cases) / self._settings.least_steps))
        shrunk = {"batch_size": size, "lr": schedule.lr * math.sqrt(size / schedule.batch_size)}
        train(self, objective, schedule.model_copy(update=shrunk), context, folder)
        keep_ranking_floor(self._data, held_out, folder)

    def _loss(self, cases: list[_Case]) -> Tensor:
        weighted = [(row, *target) for row, case in enumerate(cases) for target in self._weighted(case)]
        rows, targets, weights = map(torch.tensor, zip(*weighted, strict=True))
        places, offsets = self._candidates.draw()
        batch = self.reader.batch([case.row for case in cases])
        signals = self.signals(batch, places)
        scored = torch.arange(len(self._data.catalogue))[places]
        batch = batch._replace(items=torch.searchsorted(scored, batch.items.contiguous()))
        targets = torch.searchsorted(scored, targets)
        log_p = [member(batch, signals, member.items(places, offsets)) for member in self._members]
        chances = torch.stack([of_member[rows, targets] for of_member in log_p])
        return -(chances.mean(0) @ weights) / weights.sum()

    def _weighted(self, case: _Case) -> Iterator[tuple[int, float]]:
        settings = self._settings
        weight = 1 + settings.recency * case.row.dialogue / len(self._data.train)
        weight *= settings.seeker_weight if case.row.seeker_next else 1
        for place in case.targets:
            yield place, weight * (1 - settings.later)
        for place in case.later:
            yield place, weight * settings.later * len(case.targets) / len(case.later)

    def _cases(self) -> list[_Case]:
        return [case for number, dialogue in enumerate(self._data.train) for case in self._cut(dialogue, number)]

    def _cut(self, dialogue: Dialogue, number: int) -> Iterator[_Case]:
        places = self.reader.places
        for example in examples([dialogue], "recommend"):
            query, targets = example.query, example.targets
            later = {item for turn in dialogue.turns[len(query.turns) :] for item in turn.items}
            yield _Case(
                self.reader.row(query, number),
                [places[item] for item in targets],
                sorted(places[item] for item in later - {*targets, *query.items}),
            )
