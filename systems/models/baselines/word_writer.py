"""Generators that are trained from nothing, on whole words."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ....datasets import TrainingData
from ...base import Context
from ...neural.base_writer import BaseWriter, Row, X
from ...neural.batching import pad
from ...neural.decoding import Continuation
from ...neural.tokens import Ids
from .lexicon import END, UNKNOWN, Lexicon
from .settings import WordSettings

State = dict[str, Tensor]
"""All that a decoder knows of its batch. The first dimension is always the row."""


class WordWriter(BaseWriter[X]):
    """One `step` serves training, on whole responses, and decoding, a token at a time."""

    def __init__(self, settings: WordSettings, data: TrainingData) -> None:
        super().__init__(settings.response_tokens)
        self.lexicon = Lexicon(data, lambda turn: turn.masked, settings.least_count)

    @abstractmethod
    def start(self, features: Sequence[X]) -> State: ...

    @abstractmethod
    def step(self, tokens: Tensor, wanted: Tensor, state: State) -> Tensor:
        """Read `tokens` [B, T] into `state`. Gives logits [N, V] for what follows those where `wanted` [B, T]."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def target(self, masked: str) -> Ids:
        return (*self.lexicon.ids(masked), END)

    def text(self, written: Sequence[int]) -> str:
        return self.lexicon.text(written)

    def token_losses(self, batch: Sequence[Row[X]]) -> Tensor:
        ids, _ = pad([row.target for row in batch], self.device)
        known = ids != UNKNOWN  # as padding is
        logits = self.step(F.pad(ids, (1, -1), value=END), known, self.start([row.features for row in batch]))
        return F.cross_entropy(logits, ids[known], reduction="none")

    def begin(self, features: Sequence[X], context: Context) -> Continuation:
        with context.stopwatch("prompts"):
            state = self.start(features)

        def advance(last: list[int], kept: Tensor | None) -> Tensor:
            if kept is not None:
                state.update({name: value[kept] for name, value in state.items()})
            tokens = torch.tensor(last, device=self.device)[:, None]
            return self.step(tokens, torch.ones_like(tokens, dtype=torch.bool), state)

        return Continuation(advance([END] * len(features), None), advance, END)
