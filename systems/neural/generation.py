"""Generators on a pretrained model: with its tokens, and with prompts before a GPT-2-shaped decoder."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from torch import Tensor
from torch.nn import functional as F

from ...datasets import TrainingData, examples
from ..base import Context
from .base_writer import BaseWriter, Row, X
from .batching import pad
from .decoding import Continuation
from .language_model import LanguageModel, Prompted
from .settings import Vocabulary
from .token_model import TokenModel
from .tokens import Ids

M = TypeVar("M", bound=TokenModel)


class PretrainedWriter(BaseWriter[X], Generic[X, M]):
    def __init__(self, lm: M, data: TrainingData, vocabulary: Vocabulary, response_tokens: int) -> None:
        super().__init__(response_tokens)
        self.lm = lm
        replies = (lm.response_ids(example.answer.masked) for example in examples(data.train, "respond"))
        lm.set_vocabulary(None if vocabulary == "full" else [token for ids in replies for token in ids])

    def target(self, masked: str) -> Ids:
        return (*self.lm.response_ids(masked), self.lm.end)

    def text(self, written: Sequence[int]) -> str:
        return self.lm.text([self.lm.vocabulary[slot] for slot in written])

    def _losses(self, states: Tensor, ids: Tensor, real: Tensor) -> Tensor:
        """Each token's cross-entropy, for the states [B, R, d] that predict the tokens `ids` [B, R]."""
        slots = self.lm.slots[ids]
        scored = real & (slots >= 0)
        return F.cross_entropy(self.lm.head()(states[scored]), slots[scored], reduction="none")


class Generator(PretrainedWriter[X, LanguageModel]):
    """A subclass says how a query becomes features, and features the decoder's input."""

    @abstractmethod
    def prompted(self, features: Sequence[X], written: Sequence[Ids]) -> Prompted:
        """The decoder's input, ending with the tokens `written` so far."""

    def begin(self, features: Sequence[X], context: Context) -> Continuation:
        with context.stopwatch("prompts"):
            prompted = self.prompted(features, [()] * len(features))
        return self.lm.continuation(prompted)

    def token_losses(self, batch: Sequence[Row[X]]) -> Tensor:
        prompted = self.prompted([row.features for row in batch], [row.target[:-1] for row in batch])
        ids, real = pad([row.target for row in batch], prompted.mask.device, left=True)  # [B, R]
        return self._losses(self.lm.last_states(prompted, ids.shape[1]), ids, real)
