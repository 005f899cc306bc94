"""GPT-2 or DialoGPT, tuned in full on context → response."""

from collections.abc import Sequence

from ....datasets import Query, TrainingData
from ...base import Context
from ...neural.backbones import require_positions, set_dropout
from ...neural.generation import Generator
from ...neural.language_model import LanguageModel, Prompted
from ...neural.tokens import Ids
from .settings import TunedSettings


class GPT2Writer(Generator[Ids]):
    def __init__(self, name: str, settings: TunedSettings, data: TrainingData, context: Context) -> None:
        lm = LanguageModel(name, settings.layers, context, frozen=False)
        require_positions(lm.body, 1 + settings.context_tokens + settings.response_tokens)
        set_dropout(lm, settings.dropout)
        super().__init__(lm, data, settings.vocabulary, settings.response_tokens)
        self._limit = settings.context_tokens

    def features(self, queries: Sequence[Query]) -> list[Ids]:
        return [self.lm.context_ids(query, self._limit) for query in queries]

    def length(self, features: Ids) -> int:
        return len(features)

    def prompted(self, features: Sequence[Ids], written: Sequence[Ids]) -> Prompted:
        return Prompted(
            *self.lm.sequence(self.lm.embed([row + ids for row, ids in zip(features, written, strict=True)]))
        )
