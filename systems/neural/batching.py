"""Batches of similar length, and padding that is always masked."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from ..base import Context

T = TypeVar("T")
R = TypeVar("R")

PREDICTION_BATCH = 64
_CPU_TOKENS = 2048
"""On a CPU a larger batch takes more memory, and a forward pass is no quicker."""
DECODING_TOKENS = 4096
"""A CPU's batch in decoding. Each step reads all the weights for one token a row, so more rows do pay."""
_BATCHES_SORTED_TOGETHER = 8


def chunks(values: Sequence[T], size: int) -> list[Sequence[T]]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def sample(values: Sequence[T], size: int | None, seed: int) -> Sequence[T]:
    """At most `size` of the values, in their order."""
    if size is None or size >= len(values):
        return values
    return [values[index] for index in sorted(random.Random(seed).sample(range(len(values)), size))]


def shuffled_batches(lengths: Sequence[int], size: int, seed: int) -> list[Sequence[int]]:
    """One epoch's batches of indices: random, but of similar length within a batch."""
    rng = random.Random(seed)
    order = rng.sample(range(len(lengths)), len(lengths))
    groups = chunks(order, size * _BATCHES_SORTED_TOGETHER)
    batches = [batch for group in groups for batch in chunks(sorted(group, key=lengths.__getitem__), size)]
    rng.shuffle(batches)
    return batches


def by_tokens(
    values: Sequence[T], length: Callable[[T], int], context: Context, cpu_tokens: int = _CPU_TOKENS
) -> list[Sequence[T]]:
    """Batches for a forward pass, from values in order of length."""
    limit = cpu_tokens if context.hardware.device == "cpu" else math.inf
    batches: list[list[T]] = []
    for value in values:
        if not batches or len(batches[-1]) == PREDICTION_BATCH or (len(batches[-1]) + 1) * length(value) > limit:
            batches.append([])
        batches[-1].append(value)
    return [*batches]


def in_batches(
    function: Callable[[list[T]], Sequence[R]],
    values: Sequence[T],
    length: Callable[[T], int],
    context: Context,
    cpu_tokens: int = _CPU_TOKENS,
) -> list[R]:
    """Apply `function` to batches of similar length. The results are in the order of `values`."""
    order = sorted(range(len(values)), key=lambda index: length(values[index]))
    results: dict[int, R] = {}
    for batch in by_tokens(order, lambda index: length(values[index]), context, cpu_tokens):
        results.update(zip(batch, function([values[index] for index in batch]), strict=True))
    return [results[index] for index in range(len(values))]


def pad(rows: Sequence[Sequence[int]], device: torch.device | str, *, left: bool = False) -> tuple[Tensor, Tensor]:
    """Make a tensor of rows of unlike length.

    Args:
        rows: B lists of whole numbers that are 0 or more. A list may be empty.
        device: Where the tensors go.
        left: Pad on the left, not on the right.

    Returns:
        The numbers [B, L], filled with 0, and the mask [B, L] of the real ones. L is at least 1.
    """
    width = max(1, *map(len, rows))
    filled = [[-1] * (width - len(row)) + [*row] if left else [*row] + [-1] * (width - len(row)) for row in rows]
    ids = torch.tensor(filled, device=device)
    return ids.clamp(min=0), ids >= 0


def regroup(vectors: Tensor, sizes: Iterable[int]) -> tuple[Tensor, Tensor]:
    """Cut `vectors` [N, d] into B consecutive groups of these sizes: padded vectors [B, L, d], and the mask [B, L]."""
    starts = list(accumulate(sizes, initial=0))
    places, mask = pad([*map(range, starts, starts[1:])], vectors.device)
    return F.embedding(places, vectors), mask


def join(*parts: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """Concatenate (vectors [B, L, d], mask [B, L]) pairs along L, with all padding moved to the left."""
    vectors = torch.cat([part.float() for part, _ in parts], dim=1)
    mask = torch.cat([part for _, part in parts], dim=1)
    order = mask.int().argsort(dim=1, stable=True)[:, -int(mask.sum(1).max()) :]
    starts = torch.arange(len(mask), device=mask.device)[:, None] * mask.shape[1]
    return F.embedding(starts + order, vectors.flatten(0, 1)), mask.gather(1, order)
