"""TextCNN (Kim 2014), classifying the context into items."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Query, TrainingData
from ...neural.batching import pad
from ...neural.items import ItemLayer
from ...neural.ranker import Ranker
from ...neural.tokens import Ids
from .lexicon import Lexicon
from .settings import ConvolutionSettings

WIDTHS = (2, 3, 4)
"""The words in each filter's window."""
_LEAST_COUNT = 2
"""A word that the training turns have less often is unknown."""
_INITIAL_SPREAD = 0.1


class TextCNNRanker(Ranker[Ids]):
    def __init__(self, settings: ConvolutionSettings, data: TrainingData) -> None:
        super().__init__(data)
        self._limit, self.lexicon = settings.context_tokens, Lexicon(data, lambda turn: turn.text.lower(), _LEAST_COUNT)
        self.words = nn.Parameter(torch.randn(len(self.lexicon), settings.width) * _INITIAL_SPREAD)
        self.filters = nn.ModuleList(nn.Conv1d(settings.width, settings.filters, size) for size in WIDTHS)
        self.drop, self.out = nn.Dropout(settings.dropout), ItemLayer(len(WIDTHS) * settings.filters, data)

    def features(self, queries: Sequence[Query]) -> list[Ids]:
        return [self.lexicon.context(query, self._limit) for query in queries]

    def length(self, features: Ids) -> int:
        return len(features)

    def summary(self, features: Sequence[Ids]) -> Tensor:
        """[B, windows × filters]: each filter's highest value, over the windows that end at a real token."""
        ids, real = pad(features, self.words.device)
        x = F.embedding(ids, self.words).mT  # [B, d, L]
        feature_maps = [conv(F.pad(x, (size - 1, 0))) for conv, size in zip(self.filters, WIDTHS, strict=True)]
        return torch.cat([values.masked_fill(~real[:, None], 0).max(-1).values for values in feature_maps], 1).relu()

    def item_scores(self, features: Sequence[Ids]) -> Tensor:
        scores: Tensor = self.out(self.drop(self.summary(features)))
        return scores
