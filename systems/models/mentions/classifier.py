"""Logistic regression over named features."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

Features = dict[str, float]
Weights = Mapping[str, float]
"""By feature. The bias has the empty name."""
Label = bool | None
"""A case labelled None is scored, and not learned from."""

_ONE_CLASS_LOGIT = 3
"""Where all labels agree, no regression can be fitted. Their class then gets a chance of 95%."""
_DECIMALS = 4


class Fitted(NamedTuple):
    weights: dict[str, float]
    held_out: list[list[float]]
    """Each dialogue's cross-validated chances, for the next classifier in the chain to learn from."""


class Cases:
    """Each dialogue's cases as rows of one matrix, to which several classifiers may be fitted."""

    def __init__(self, dialogues: Sequence[Sequence[Features]], folds: int) -> None:
        from sklearn.feature_extraction import DictVectorizer

        sizes = [len(dialogue) for dialogue in dialogues]
        self._ends, self._folds = np.cumsum(sizes, dtype=int), folds
        self._fold = np.repeat(np.arange(len(dialogues)) % folds, sizes)
        vectoriser = DictVectorizer()
        cases = [case | {"": 1.0} for dialogue in dialogues for case in dialogue]
        self._x = vectoriser.fit_transform(cases or [{"": 1.0}])[: len(cases)]
        self._x.indices, self._x.indptr = self._x.indices.astype(np.int32), self._x.indptr.astype(np.int32)
        self._names = vectoriser.feature_names_

    def fit(self, labels: Sequence[Sequence[Label]], strength: float) -> Fitted:
        """`labels` are by dialogue and case. `strength` is the inverse of the L2 penalty."""
        label = np.array([-1 if each is None else each for dialogue in labels for each in dialogue], int)
        logits = np.zeros(len(label))
        for part in range(self._folds):
            is_held_out = self._fold == part
            logits[is_held_out] = self._x[is_held_out] @ self._weights(~is_held_out & (label >= 0), label, strength)
        weights = self._weights(label >= 0, label, strength).round(_DECIMALS).tolist()
        by_name = {name: weight for name, weight in zip(self._names, weights, strict=True) if weight}
        return Fitted(by_name, [part.tolist() for part in np.split(sigmoid(logits), self._ends)[:-1]])

    def _weights(self, rows: np.ndarray, label: np.ndarray, strength: float) -> np.ndarray:
        from sklearn.linear_model import LogisticRegression

        if len(np.unique(label[rows])) < 2:
            weights = np.zeros(len(self._names))
            weights[0] = _ONE_CLASS_LOGIT if label[rows].any() else -_ONE_CLASS_LOGIT
            return weights
        model = LogisticRegression(C=strength, solver="liblinear", fit_intercept=False, random_state=0)
        return np.asarray(model.fit(self._x[rows], label[rows]).coef_[0])


def chances(weights: Weights, cases: Sequence[Features]) -> list[float]:
    logits = [sum(weights.get(name, 0.0) * value for name, value in case.items()) for case in cases]
    return list(sigmoid(np.array(logits) + weights.get("", 0.0)).tolist())


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
