"""What every trained recommender shares: its loss, validation and ranking."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from ...datasets import Example, Item, Query, TrainingData
from ..base import DEFAULT_DEPTH, Context, Ranking
from .batching import PREDICTION_BATCH, in_batches, pad
from .held_out import disposable_copy, in_order, is_plugin
from .runtime import inference
from .settings import ItemSchedule, Schedule
from .training import Objective, sample_examples, train, validation_examples
from .validation import keep_ranking_floor, validation_score

X = TypeVar("X")

Case = tuple[X, list[int]]
"""Features, and the places of the right candidates."""


def cross_entropy(scores: Tensor, wanted: Sequence[Sequence[int]]) -> Tensor:
    """The cross-entropy of scores [B, C], averaged over all the rows' wanted places."""
    places, real = pad(wanted, scores.device)
    return -scores.log_softmax(-1).gather(1, places)[real].sum() / real.sum().clamp(min=1)


class Ranker(nn.Module, ABC, Generic[X]):
    """A torch model that scores every item. Subclass it, and write `features` and `item_scores`.

    It is trained by cross-entropy on both speakers' items, and the epoch with the best NDCG@50 on the recommender's
    validation turns is kept.

    Args:
        data: The training data.

    Attributes:
        rates: Peak learning rates for some parts, by attribute, in place of the schedule's.
    """

    def __init__(self, data: TrainingData) -> None:
        super().__init__()
        self._data = data
        self.rates: dict[str, float] = {}

    @abstractmethod
    def features(self, queries: Sequence[Query]) -> Sequence[X]:
        """Return what the model reads of each query, in any form. For training it is computed only once."""

    @abstractmethod
    def item_scores(self, features: Sequence[X]) -> Tensor:
        """Score a batch.

        Args:
            features: B of the values that `features` gave.

        Returns:
            Scores [B, items], in the catalogue's order. Compute them in fp32, as `ItemScores` does, since bf16 would
            tie many items.
        """

    def length(self, features: X) -> int:
        """Return roughly how many positions the model reads for these features, so that batches need little padding."""
        return 0

    @property
    def device(self) -> torch.device:
        """Where the model's weights are."""
        return next(self.parameters()).device

    def precompute(self, features: Sequence[X]) -> None:
        """Run frozen encoders ahead on what training will read, in place of what was stored."""

    def training_scores(self, cases: Sequence[Case[X]]) -> tuple[Tensor, Tensor | float]:
        """The items' scores in training, and the loss that the method adds to their cross-entropy."""
        return self.item_scores([features for features, _ in cases]), 0.0

    def objective(self, name: str, cases: Sequence[Case[X]], smoothing: float = 0.0) -> Objective[Case[X]]:
        """The cross-entropy of choosing each case's items."""
        return self._classification_objective(name, cases, self.training_scores, len(self._data.catalogue), smoothing)

    def fit_items(self, name: str, schedule: Schedule, context: Context, folder: Path) -> None:
        """Train on both speakers' items. The epoch with the best `standard` NDCG@50 on validation is kept."""
        places = {item.id: place for place, item in enumerate(self._data.catalogue)}
        chosen = sample_examples(self._data.train, "recommend", schedule, context)
        held_out = validation_examples(self._data, schedule, context)
        features = self.features([example.query for example in chosen])
        held_out_features = [] if is_plugin(self) else self.features([example.query for example in held_out])
        self.precompute([*features, *held_out_features])

        def validate() -> float:
            if is_plugin(self):
                return disposable_copy(self)._validate_in_order(held_out, context)
            return validation_score(held_out, self.rank(held_out_features, context))

        cases = [(row, [places[item] for item in e.targets]) for row, e in zip(features, chosen, strict=True)]
        objective = self.objective(name, cases, schedule.smoothing if isinstance(schedule, ItemSchedule) else 0.0)
        train(self, replace(objective, validate=validate if held_out else None), schedule, context, folder)
        keep_ranking_floor(self._data, held_out, folder)
        self.precompute([])

    def rank(self, features: Sequence[X], context: Context, depth: int = DEFAULT_DEPTH) -> list[Ranking]:
        """The best `depth` items for each of the features."""
        catalogue = self._data.catalogue
        with inference(context), context.stopwatch("ranking"):
            scorer = self._scorer(features, context)

            def ranked(batch: list[X]) -> list[Ranking]:
                return rankings(_require_item_scores(scorer(batch), len(batch), len(catalogue)), catalogue, depth)

            return in_batches(ranked, features, self.length, context)

    def _validate_in_order(self, held_out: Sequence[Example], context: Context) -> float:
        asked: list[Example] = []
        ranked: list[Ranking] = []
        for batch in in_order(held_out, PREDICTION_BATCH):
            asked += batch
            ranked += self.rank(self.features([example.query for example in batch]), context)
        return validation_score(asked, ranked)

    def _scorer(self, features: Sequence[X], context: Context) -> Callable[[Sequence[X]], Tensor]:
        """What scores batches of these features."""
        return self.item_scores

    def _classification_objective(
        self,
        name: str,
        cases: Sequence[Case[X]],
        training_scores: Callable[[Sequence[Case[X]]], tuple[Tensor, Tensor | float]],
        candidates: int,
        smoothing: float = 0.0,
    ) -> Objective[Case[X]]:
        """(1 − s) · cross-entropy with the targets + s · that with their frequencies, for the `smoothing` s."""
        every_target = torch.tensor([place for _, wanted in cases for place in wanted], dtype=torch.long)
        frequency = every_target.bincount(minlength=candidates) / len(every_target)

        def loss(batch: list[Case[X]]) -> Tensor:
            scores, extra = training_scores(batch)
            _require_item_scores(scores, len(batch), candidates)
            exact = cross_entropy(scores, [wanted for _, wanted in batch])
            smooth = -(scores.log_softmax(1) * frequency.to(scores)).sum(1).mean() if smoothing else exact
            return torch.lerp(exact, smooth, smoothing) + extra

        return Objective(name, cases, lambda case: self.length(case[0]), loss, rates=self.rates)


def _require_item_scores(scores: Tensor, rows: int, items: int) -> Tensor:
    """`scores`, if they have a row for each query and a column for each item. Raises `ValueError` if not."""
    if scores.shape != (rows, items):
        raise ValueError(f"The scores have the shape {list(scores.shape)}, and must have {[rows, items]}.")
    return scores


def rankings(scores: Tensor, catalogue: Sequence[Item], depth: int = DEFAULT_DEPTH) -> list[Ranking]:
    """The best `depth` items for each row of scores [B, items]. Ties are in the catalogue's order."""
    scores, ranked = scores.cpu(), []
    for row, least in zip(scores, scores.topk(min(depth, scores.shape[1])).values[:, -1], strict=True):
        places = (~(row < least)).nonzero()[:, 0]  # with all that tie for the last place; only these need sorting
        best, order = (part[:depth] for part in row[places].sort(descending=True, stable=True))
        ranked.append(Ranking([catalogue[place].id for place in places[order].tolist()], best.tolist()))
    return ranked
