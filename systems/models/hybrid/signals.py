"""Scores for every item that come from counts and similarities, with nothing learned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, eye_array, kron
from sklearn.preprocessing import normalize
from torch import Tensor
from torch.nn import functional as F

from ...sparse.incidence import incidence
from .candidates import ALL, Places, columns
from .rows import Batch
from .terms import Terms, Vocabulary

SIGNALS = 9
_PERIODS = 32
_DECAY = 0.7
"""The factor by which a weight falls for each turn back, and for each period."""
_COMMON = 0.05
"""A term that more than this share of the items or turns has is left to the learned vectors."""
_NEVER_COMMON = 10
"""A term in no more rows than this counts however small the data is."""
_COSINE_SCALE, _TERM_SCALE, _MEANING_SCALE = 3, 5, 3
"""Factors that bring cosines and shared terms, which are mostly far below 1, nearer to the other signals' size."""
_DIALOGUE_VOTES = ((1.0, 3), (0.6, 1))
"""(decay of the mentioned items, power of the cosine): a few close dialogues on all items, or many on the latest."""
_TURN_DECAY, _TURN_POWER = 0.5, 4
"""The same two for the votes of training turns with similar words."""
_MEANING_DECAYS = (0.3, 0.9)
"""For the likeness in meaning to the latest items, and to nearly all of them."""


def _idf(matrix: csr_array, common: float = 1.0) -> np.ndarray:
    """Each column's inverse document frequency, or 0 where more than the share `common` of the rows has it."""
    rows, counts = matrix.shape[0], (matrix > 0).sum(0)
    return np.asarray(np.log((rows + 1) / (counts + 1)) * (counts <= max(common * rows, _NEVER_COMMON)), np.float32)


def _unit(matrix: csr_array, weights: np.ndarray) -> csr_array:
    """The rows, weighted and then of length 1."""
    return csr_array(normalize(matrix @ diags_array(weights)))


def _over_turns(bags: csr_array, rows: int, decay: float) -> csr_array:
    """[B·T, terms] to [B, terms], with older turns fading."""
    fading = [decay ** np.arange(bags.shape[0] // rows)]
    return kron(eye_array(rows), fading, format="csr").astype(np.float32) @ bags


def context_terms(batch: Batch) -> csr_array:
    """[B, spoken terms]: each row's turns as one bag."""
    return _over_turns(batch.spoken, len(batch.items), _TURN_DECAY)


def term_weights(in_turns: csr_array) -> np.ndarray:
    """[terms], from 0 for one that every row of [turns, terms] has, to 1 for one that none has."""
    return np.asarray(_idf(in_turns) / np.float32(np.log(in_turns.shape[0] + 1)))


class TrainingWords(NamedTuple):
    spoken: Vocabulary
    weights: np.ndarray
    """The `term_weights` of the shared terms."""
    contexts: csr_array
    """The `context_terms` of the training examples."""


class Neighbours:
    """Training cases vote for their items, each by a power of its TF-IDF cosine with the query."""

    def __init__(self, keys: csr_array, votes: csr_array, dialogues: np.ndarray, gap: int, common: float = 1) -> None:
        self._votes, self._dialogues, self._gap, self._weights = votes, dialogues, gap, _idf(keys, common)
        self._keys = csr_array(_unit(keys, self._weights).T)

    def __call__(self, queries: csr_array, dialogues: np.ndarray, power: int) -> csr_array:
        """A training row's own dialogue has no vote, or its answer would vote for itself. Nor have those in the gap."""
        cosines = _unit(queries, self._weights) @ self._keys
        asking = np.repeat(np.where(dialogues < 0, -1 - self._gap, dialogues), np.diff(cosines.indptr))
        others = abs(self._dialogues[cosines.indices] - asking) > self._gap
        cosines.data = (_COSINE_SCALE * cosines.data) ** power * others
        return cosines @ self._votes


class Signals:
    def __init__(
        self,
        terms: Terms,
        held: Sequence[Sequence[int]],
        words: TrainingWords,
        dialogues: np.ndarray,
        targets: csr_array,
        meanings: Tensor,
        gap: int,
    ) -> None:
        """`held` is each training dialogue's items. `dialogues` and `targets` [rows, items] are the training rows'.

        A training row counts no dialogue within `gap` places of its own.
        """
        self._items, self._meanings, self._gap = targets.shape[1], meanings, gap
        holdings = incidence(held, self._items)
        self._dialogues = Neighbours(holdings, holdings, np.arange(len(held)), gap)
        self._turns = Neighbours(words.contexts, targets, dialogues, gap, _COMMON)

        self._periods = np.arange(len(held)) * _PERIODS // len(held)
        counts = incidence([[period] for period in self._periods.tolist()], _PERIODS).T @ holdings
        back = np.arange(_PERIODS + 1)[:, None] - np.arange(_PERIODS)
        self._trend = torch.from_numpy(np.log1p(np.where(back > 0, _DECAY**back, 0) @ counts)).float()

        self._described = _unit(terms.descriptions, _idf(terms.descriptions, _COMMON))
        self._items_by_term = csr_array(_TERM_SCALE * self._described.T)
        self._term_weights = diags_array(words.weights)

    def __call__(self, batch: Batch, places: Places = ALL) -> Tensor:
        """The signals [B, SIGNALS, C] of the C items at `places`.

        In order: two votes of dialogues with similar items, the vote of turns with similar words, terms shared with the
        mentioned items, terms shared with the last turn and with all turns, two likenesses in meaning, and the trend.
        """
        size, meanings, by_term = len(batch.items), self._meanings[places], columns(self._items_by_term, places)
        votes = [(self._mentioned(batch, decay), power) for decay, power in _DIALOGUE_VOTES]
        terms = [_over_turns(batch.shared, size, decay) @ self._term_weights for decay in (0, _DECAY)]
        counted = (
            *(columns(self._dialogues(mentioned, batch.dialogues, power), places) for mentioned, power in votes),
            columns(self._turns(context_terms(batch), batch.dialogues, _TURN_POWER), places),
            self._mentioned(batch, _DECAY) @ self._described @ by_term,
            *(bags @ by_term for bags in terms),
        )
        signals = torch.empty(size, SIGNALS, len(meanings))
        for place, matrix in enumerate(counted):
            signals[:, place] = torch.from_numpy(matrix.toarray()).log1p_()
        for place, decay in enumerate(_MEANING_DECAYS, len(counted)):
            liked = F.normalize(torch.from_numpy(self._mentioned(batch, decay) @ self._meanings.numpy()))
            signals[:, place] = _MEANING_SCALE * liked @ meanings.T
        # A training row sees only the periods that ended before its gap.
        periods = self._periods[(batch.dialogues - self._gap).clip(0)]
        signals[:, -1] = self._trend[:, places][np.where(batch.dialogues < 0, _PERIODS, periods)]
        return signals

    def _mentioned(self, batch: Batch, decay: float) -> csr_array:
        row, slot = batch.times.nonzero().T.numpy()
        weights = (decay ** batch.last.numpy()[row, slot]).astype(np.float32)
        return csr_array((weights, (row, batch.items.numpy()[row, slot])), shape=(len(batch.items), self._items))
