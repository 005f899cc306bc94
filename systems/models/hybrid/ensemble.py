"""Trains the members on the same batches, and ranks with them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....datasets import Dialogue, Query, TrainingData, examples
from ...base import Context, Ranking
from ...neural.batching import chunks
from ...neural.ranker import rankings
from ...neural.training import Objective, sample_rows, train, validation_examples
from ...neural.validation import keep_ranking_floor, validation_score
from ...sparse.incidence import incidence
from .model import Member
from .rows import Reader, Row
from .settings import HybridSettings
from .signals import Signals
from .terms import Terms

_PREDICTION_BATCH = 256


class _Case(NamedTuple):
    row: Row
    targets: list[int]
    later: list[int]
    """The places of the new items that later turns bring."""


class Ensemble(nn.Module):
    def __init__(self, settings: HybridSettings, data: TrainingData, meanings: Tensor | None = None) -> None:
        """`meanings` are frozen unit vectors [items, any width]."""
        super().__init__()
        meanings = torch.zeros(len(data.catalogue), 1) if meanings is None else meanings
        self._settings, self._data = settings, data
        terms = Terms(data)
        self.reader = Reader(terms, data, settings)
        places = self.reader.places
        self._cases = [case for number, dialogue in enumerate(data.train) for case in self._cut(dialogue, number)]
        self.signals = Signals(
            terms,
            [sorted({places[item] for turn in dialogue.turns for item in turn.items}) for dialogue in data.train],
            self.reader.batch([case.row for case in self._cases]),
            incidence([case.targets for case in self._cases], len(places)),
            meanings,
            int(settings.apart * len(data.train)),
        )
        self.members = nn.ModuleList(Member(terms, meanings, settings) for _ in range(settings.members))

    def forward(self, rows: Sequence[Row]) -> list[Tensor]:
        """Each member's log-probabilities [B, items]."""
        batch = self.reader.batch(rows)
        signals = self.signals(batch)
        return [member(batch, signals) for member in self.members]

    @torch.no_grad()
    def rank(self, queries: Sequence[Query]) -> list[Ranking]:
        parts = chunks([self.reader.row(query) for query in queries], _PREDICTION_BATCH)
        scores = (torch.stack(self(rows)).mean(0) for rows in parts)
        return [ranking for part in scores for ranking in rankings(part, self._data.catalogue)]

    def fit(self, context: Context, folder: Path) -> None:
        schedule = self._settings.training
        held_out = validation_examples(self._data, schedule, context)

        def validate() -> float:
            return validation_score(held_out, self.rank([e.query for e in held_out]))

        cases = sample_rows(self._cases, schedule, context)
        objective = Objective("hybrid", cases, lambda _: 0, self._loss, validate if held_out else None)
        size = min(schedule.batch_size, math.ceil(len(cases) / self._settings.least_steps))
        shrunk = {"batch_size": size, "lr": schedule.lr * math.sqrt(size / schedule.batch_size)}
        train(self, objective, schedule.model_copy(update=shrunk), context, folder)
        keep_ranking_floor(self._data, held_out, folder)

    def _loss(self, cases: list[_Case]) -> Tensor:
        weighted = [(row, *target) for row, case in enumerate(cases) for target in self._weighted(case)]
        rows, places, weights = map(torch.tensor, zip(*weighted, strict=True))
        chances = torch.stack([log_p[rows, places] for log_p in self([case.row for case in cases])])
        return -(chances.mean(0) @ weights) / weights.sum()

    def _weighted(self, case: _Case) -> Iterator[tuple[int, float]]:
        settings = self._settings
        weight = 1 + settings.recency * case.row.dialogue / len(self._data.train)
        weight *= settings.seeker_weight if case.row.seeker_next else 1
        for place in case.targets:
            yield place, weight * (1 - settings.later)
        for place in case.later:
            yield place, weight * settings.later * len(case.targets) / len(case.later)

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
