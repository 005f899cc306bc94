"""BERT (Devlin et al. 2019), tuned in full to classify the context into items."""

from collections.abc import Sequence

from torch import Tensor

from ....datasets import Query, TrainingData
from ...base import Context
from ...neural.backbones import set_dropout
from ...neural.encoder import TextEncoder
from ...neural.items import ItemLayer
from ...neural.ranker import Ranker
from ...neural.tokens import Ids
from .settings import ClassifierSettings


class BERTRanker(Ranker[Ids]):
    def __init__(self, settings: ClassifierSettings, data: TrainingData, context: Context) -> None:
        super().__init__(data)
        self.rates = {"head": settings.head_lr}
        self.encoder = TextEncoder(
            settings.encoder, context, layers=settings.layers, tokens=settings.context_tokens, frozen=False
        )
        set_dropout(self.encoder, settings.dropout)
        self.head = ItemLayer(self.encoder.width, data)

    def features(self, queries: Sequence[Query]) -> list[Ids]:
        return [self.encoder.ids(query.turns) for query in queries]

    def length(self, features: Ids) -> int:
        return len(features)

    def item_scores(self, features: Sequence[Ids]) -> Tensor:
        scores: Tensor = self.head(self.encoder(features)[:, 0])
        return scores
