"""A recommender's last step: from a user vector to a score for each item."""

import torch
from torch import Tensor, nn

from ...datasets import TrainingData
from ...datasets.examples import target_counts
from .runtime import full_precision

_PSEUDO_COUNT = 0.5
"""Added to each item's count, so that one that is never a target has a finite bias."""
_INITIAL_SPREAD = 0.01


def popularity_bias(data: TrainingData) -> nn.Parameter:
    """[items]. It starts at their log popularity, which a short schedule would not reach."""
    counts = target_counts(data.train)
    return nn.Parameter(torch.tensor([counts[item.id] + _PSEUDO_COUNT for item in data.catalogue]).log())


class ItemScores(nn.Module):
    """Scores every item as user · item + bias, in fp32. The bias starts at the item's log popularity.

    Args:
        data: The training data, whose catalogue gives the items' order.
    """

    def __init__(self, data: TrainingData) -> None:
        super().__init__()
        self.bias = popularity_bias(data)

    def forward(self, user: Tensor, items: Tensor) -> Tensor:
        """Return the scores [B, items], for the vectors `user` [B, d] and `items` [items, d]."""
        with full_precision(user):
            return torch.addmm(self.bias, user.float(), items.float().T)


class ItemLayer(nn.Module):
    """`ItemScores` with a learned vector for each item."""

    def __init__(self, width: int, data: TrainingData) -> None:
        super().__init__()
        self.items = nn.Parameter(torch.randn(len(data.catalogue), width) * _INITIAL_SPREAD)
        self.scores = ItemScores(data)

    def forward(self, user: Tensor) -> Tensor:
        scores: Tensor = self.scores(user, self.items)
        return scores
