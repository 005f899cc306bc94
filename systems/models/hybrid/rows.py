"""Queries as the model reads them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from ....datasets import Query, TrainingData
from ...sparse.incidence import incidence
from .settings import HybridSettings
from .terms import Terms

_REMEMBERED_TURNS = 2**18


class Row(NamedTuple):
    spoken: list[list[int]]
    shared: list[list[int]]
    """Each turn's terms, latest turn first."""
    mentions: list[tuple[int, int, int, int]]
    """For each item, latest first: its place, the turns since its last and its first mention, and their count."""
    seeker_next: bool
    dialogue: int = -1
    """The dialogue's place among the training dialogues, while training."""


class Batch(NamedTuple):
    """B rows of T turns and M mentions, padded."""

    spoken: csr_array
    shared: csr_array
    """[B·T, terms]."""
    items: Tensor
    last: Tensor
    first: Tensor
    times: Tensor
    """[B, M]. `times` is 0 in the padding."""
    length: Tensor
    seeker_next: Tensor
    """[B]."""
    dialogues: np.ndarray


class Reader:
    def __init__(self, terms: Terms, data: TrainingData, settings: HybridSettings) -> None:
        self._terms, self._settings = terms, settings
        self._read = lru_cache(_REMEMBERED_TURNS)(terms.read)
        self.places = {item.id: place for place, item in enumerate(data.catalogue)}

    def row(self, query: Query, dialogue: int = -1) -> Row:
        ages_by_item: dict[str, list[int]] = {}
        for age, turn in enumerate(reversed(query.turns)):
            for item in dict.fromkeys(reversed(turn.items)):
                ages_by_item.setdefault(item, []).append(age)
        mentions = [(self.places[item], ages[0], ages[-1], len(ages)) for item, ages in ages_by_item.items()]
        read = [self._read(turn) for turn in query.turns[::-1][: self._settings.turns]]
        return Row(
            [spoken for spoken, _ in read],
            [shared for _, shared in read],
            mentions[: self._settings.max_items],
            query.speaker == "seeker",
            dialogue,
        )

    def batch(self, rows: Sequence[Row]) -> Batch:
        def bags(turns: list[list[list[int]]], width: int) -> csr_array:
            return incidence([bag for row in turns for bag in row + [[]] * (self._settings.turns - len(row))], width)

        mentions = np.zeros((len(rows), max(1, *(len(row.mentions) for row in rows)), 4), np.int64)
        for padded, row in zip(mentions, rows, strict=True):
            padded[: len(row.mentions)] = np.reshape(row.mentions, (-1, 4))
        items, last, first, times = torch.from_numpy(mentions).unbind(-1)
        return Batch(
            bags([row.spoken for row in rows], len(self._terms.spoken)),
            bags([row.shared for row in rows], self._terms.descriptions.shape[1]),
            items,
            last,
            first,
            times,
            torch.tensor([len(row.spoken) for row in rows]),
            torch.tensor([row.seeker_next for row in rows]).long(),
            np.array([row.dialogue for row in rows]),
        )
