"""Learned vectors for bags of terms."""

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional as F

_INITIAL_SPREAD = 0.02


def table(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(shape) * _INITIAL_SPREAD)


def summed(bags: csr_array, vectors: Tensor) -> Tensor:
    """Each bag's vectors, summed and divided by the root of their number."""
    places, starts = torch.from_numpy(bags.indices).long(), torch.from_numpy(bags.indptr).long()
    sums = F.embedding_bag(places, vectors, starts, mode="sum", include_last_offset=True)
    return sums * starts.diff().clamp(min=1).rsqrt()[:, None]
