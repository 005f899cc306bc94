"""Scores for every item that come from counts and similarities, with nothing learned."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, eye_array, kron
from sklearn.preprocessing import normalize
from torch import Tensor
from torch.nn import functional as F

from ...sparse.incidence import incidence
from .rows import Batch
from .terms import Terms

SIGNALS = 9
_PERIODS = 32
_DECAY = 0.7
"""For each turn back, and each period."""
_COMMON = 0.05
"""A term that more than this share of the items or turns has is left to the learned vectors."""


def _rarity(matrix: csr_array, common: float = 1.0) -> np.ndarray:
    """Each column's inverse document frequency, or 0 where more than the share `common` of the rows has it."""
    rows, counts = matrix.shape[0], (matrix > 0).sum(0)
    return np.asarray(np.log((rows + 1) / (counts + 1)) * (counts <= max(common * rows, 10)), np.float32)


def _unit(matrix: csr_array, weights: np.ndarray) -> csr_array:
    """The rows, weighted and then of length 1."""
    return csr_array(normalize(matrix @ diags_array(weights)))


def _over_turns(bags: csr_array, rows: int, decay: float) -> csr_array:
    """[B·T, terms] to [B, terms], with older turns fading."""
    fading = [decay ** np.arange(bags.shape[0] // rows)]
    return kron(eye_array(rows), fading, format="csr").astype(np.float32) @ bags


class Neighbours:
    """Training cases vote for their items, each by a power of its TF-IDF cosine with the query."""

    def __init__(self, keys: csr_array, votes: csr_array, dialogues: np.ndarray, gap: int, common: float = 1) -> None:
        self._votes, self._dialogues, self._gap, self._weights = votes, dialogues, gap, _rarity(keys, common)
        self._keys = csr_array(_unit(keys, self._weights).T)

    def __call__(self, queries: csr_array, dialogues: np.ndarray, power: int) -> csr_array:
        """A training row's own dialogue has no vote, or its answer would vote for itself. Nor have those in the gap."""
        cosines = _unit(queries, self._weights) @ self._keys
        own = np.repeat(np.where(dialogues < 0, -1 - self._gap, dialogues), np.diff(cosines.indptr))
        others = abs(self._dialogues[cosines.indices] - own) > self._gap
        cosines.data = (3 * cosines.data) ** power * others
        return cosines @ self._votes


class Signals:
    def __init__(
        self,
        terms: Terms,
        held: Sequence[Sequence[int]],
        training: Batch,
        targets: csr_array,
        meanings: Tensor,
        gap: int,
    ) -> None:
        """`held` is each training dialogue's items, and `targets` [rows, items] are the `training` rows'.

        A training row counts no dialogue within `gap` places of its own.
        """
        self._items, self._meanings, self._gap = targets.shape[1], meanings, gap
        holdings = incidence(held, self._items)
        self._dialogues = Neighbours(holdings, holdings, np.arange(len(held)), gap)
        self._turns = Neighbours(self._context(training), targets, training.dialogues, gap, _COMMON)

        self._periods = np.arange(len(held)) * _PERIODS // len(held)
        counts = incidence([[period] for period in self._periods.tolist()], _PERIODS).T @ holdings
        back = np.arange(_PERIODS + 1)[:, None] - np.arange(_PERIODS)
        self._trend = torch.from_numpy(np.log1p(np.where(back > 0, _DECAY**back, 0) @ counts)).float()

        self._described = _unit(terms.descriptions, _rarity(terms.descriptions, _COMMON))
        self._having = csr_array(5 * self._described.T)
        self._telling = diags_array(_rarity(terms.said) / np.float32(np.log(terms.said.shape[0] + 1)))

    def __call__(self, batch: Batch) -> Tensor:
        """[B, SIGNALS, items]."""
        size = len(batch.items)
        found = (
            self._dialogues(self._mentioned(batch, 1.0), batch.dialogues, 3),
            self._dialogues(self._mentioned(batch, 0.6), batch.dialogues, 1),
            self._turns(self._context(batch), batch.dialogues, 4),
            self._mentioned(batch, _DECAY) @ self._described @ self._having,
            *(_over_turns(batch.shared, size, decay) @ self._telling @ self._having for decay in (0, _DECAY)),
        )
        signals = torch.empty(size, SIGNALS, self._items)
        for place, matrix in enumerate(found):
            signals[:, place] = torch.from_numpy(matrix.toarray()).log1p_()
        for place, decay in enumerate((0.3, 0.9), len(found)):
            liked = F.normalize(torch.from_numpy(self._mentioned(batch, decay) @ self._meanings.numpy()))
            signals[:, place] = 3 * liked @ self._meanings.T
        # A training row sees only the periods that ended before its gap.
        periods = self._periods[(batch.dialogues - self._gap).clip(0)]
        signals[:, -1] = self._trend[np.where(batch.dialogues < 0, _PERIODS, periods)]
        return signals

    def _context(self, batch: Batch) -> csr_array:
        return _over_turns(batch.spoken, len(batch.items), 0.5)

    def _mentioned(self, batch: Batch, decay: float) -> csr_array:
        row, slot = batch.times.nonzero().T.numpy()
        weights = (decay ** batch.last.numpy()[row, slot]).astype(np.float32)
        return csr_array((weights, (row, batch.items.numpy()[row, slot])), shape=(len(batch.items), self._items))
