"""What every trained generator shares: its training, validation and batched writing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from torch import Tensor, nn

from ...datasets import Example, Query, TrainingData
from ..base import Context
from .batching import DECODING_TOKENS, chunks, in_batches
from .decoding import Continuation, decode
from .held_out import disposable_copy, in_order, is_plugin
from .runtime import derived_seed, inference
from .settings import Decoding, Schedule
from .tokens import Ids
from .training import Objective, sample_examples, train
from .validation import keep_writing_floor

X = TypeVar("X")


@dataclass(frozen=True)
class Row(Generic[X]):
    features: X
    target: Ids
    """The response's tokens, then the end token unless it was cut."""


class BaseWriter(nn.Module, ABC, Generic[X]):
    def __init__(self, response_tokens: int) -> None:
        super().__init__()
        self._response_tokens = response_tokens

    @abstractmethod
    def features(self, queries: Sequence[Query]) -> Sequence[X]: ...

    @abstractmethod
    def length(self, features: X) -> int:
        """Roughly how many positions the model reads, to group batches by."""

    def precompute(self, features: Sequence[X]) -> None:
        """Run frozen encoders ahead on what training will read, in place of what was stored."""

    @abstractmethod
    def target(self, masked: str) -> Ids:
        """A response's tokens, and the end token."""

    @abstractmethod
    def token_losses(self, batch: Sequence[Row[X]]) -> Tensor:
        """Cross-entropy of each response token that is in the vocabulary. The context gives no loss."""

    @abstractmethod
    def begin(self, features: Sequence[X], context: Context) -> Continuation: ...

    @abstractmethod
    def text(self, written: Sequence[int]) -> str:
        """The text of a response, from its places in the output layer."""

    def fit(self, name: str, data: TrainingData, schedule: Schedule, context: Context, folder: Path) -> None:
        """The epoch with the lowest validation loss is kept."""
        rows = self.rows(sample_examples(data.train, "respond", schedule, context))
        held_out = sample_examples(data.valid, "respond", schedule, context)
        held_out_rows = [] if is_plugin(self) else sorted(self.rows(held_out), key=self.row_length)
        self.precompute([row.features for row in rows + held_out_rows])

        def validate() -> float:
            if is_plugin(self):
                twin = disposable_copy(self)
                losses = [twin.token_losses(twin.rows(batch)) for batch in in_order(held_out, schedule.batch_size)]
            else:
                losses = [self.token_losses(batch) for batch in chunks(held_out_rows, schedule.batch_size)]
            return -sum(loss.sum().item() for loss in losses) / max(sum(map(len, losses)), 1)

        def loss(batch: list[Row[X]]) -> Tensor:
            losses = self.token_losses(batch)
            return losses.mean() if len(losses) else losses.sum()

        train(
            self,
            Objective(name, rows, self.row_length, loss, validate if held_out else None),
            schedule,
            context,
            folder,
        )
        keep_writing_floor([row.target for row in rows], self._targets(held_out), folder)
        self.precompute([])

    def write(self, features: Sequence[X], how: Decoding, context: Context) -> list[str]:
        def texts(batch: list[X]) -> list[str]:
            seeds = [derived_seed(context, "decoding", row) for row in batch]
            with context.stopwatch("decoding"):
                return [*map(self.text, decode(self.begin(batch, context), self._response_tokens, how, seeds))]

        with inference(context):
            return in_batches(texts, features, self.length, context, DECODING_TOKENS)

    def rows(self, chosen: Sequence[Example]) -> list[Row[X]]:
        features = self.features([example.query for example in chosen])
        return [Row(row, ids) for row, ids in zip(features, self._targets(chosen), strict=True)]

    def _targets(self, chosen: Sequence[Example]) -> list[Ids]:
        return [self.target(example.answer.masked)[: self._response_tokens] for example in chosen]

    def row_length(self, row: Row[X]) -> int:
        return self.length(row.features) + len(row.target)
