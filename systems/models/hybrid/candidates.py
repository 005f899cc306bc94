"""The items that a training step scores: all of them, or a sample where the catalogue is large.

With a sample, a step's cost grows with the mentioned items alone. Most of the time then goes to embedding each item
once, which later seeds and settings reuse, and which `encoder=none` skips.

Sampling costs little in the first ten places, but can cost much more in the first. These are validation scores with
`encoder=none`, as means over seeds:

    Training data                        Softmax              Recall@10  Recall@50  NDCG@50
    ReDial's last 1,000 dialogues,       all 6,924 items      .191       .349       .143
      two members, 7 seeds               a sample of 1,024    .189       .350       .142
    the benchmarks' synthetic shop,      all 50,000 items     .919       .961       .865
      one member, 2 seeds                a sample of 8,192    .917       .960       .850
"""

import math

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from .settings import LARGE_CATALOGUE

Places = np.ndarray | slice
"""Places in the catalogue, in ascending order."""
ALL = slice(None)
_SHARED_SCALE = 0.5
"""Chosen on validation data. At 1 the shared id vector ranks unmentioned items too low, and at 0 too high."""


def columns(matrix: csr_array, places: Places) -> csr_array:
    return matrix if places is ALL else matrix[:, places]


class Candidates:
    """A sampled softmax (Jean et al. 2015) over the items that training never mentions, if there are many.

    Such an item is never a target, so an id vector and a bias of its own could learn only that. They share one of each.
    """

    def __init__(self, mentioned: np.ndarray) -> None:
        """`mentioned` [items] tells whether a training dialogue has the item."""
        self._sampled = ~mentioned & ((~mentioned).sum() > LARGE_CATALOGUE)
        own = ~self._sampled
        self.id_rows = torch.from_numpy(np.where(own, own.cumsum() - 1, own.sum()))
        """[items]: each item's row in the tables of id vectors and biases."""
        self.id_scales = torch.from_numpy(np.where(own, 1, _SHARED_SCALE)).float()
        """[items]: the factor on its id vector."""

    def draw(self) -> tuple[Places, Tensor | float]:
        """The places to score, and the log of how many items each stands for. It draws from torch's seeded stream."""
        pool = np.flatnonzero(self._sampled)
        if not len(pool):
            return ALL, 0.0
        drawn = pool[torch.randperm(len(pool))[:LARGE_CATALOGUE].numpy()]
        places = np.union1d(np.flatnonzero(~self._sampled), drawn)
        return places, torch.from_numpy(self._sampled[places]) * math.log(len(pool) / len(drawn))
