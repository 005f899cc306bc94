"""BM25 for many queries at once: rank-bm25's statistics, and a sparse product in place of its loop."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat

import numpy as np
from rank_bm25 import BM25Okapi
from scipy.sparse import csr_array

from ...metrics.stats.statistics import Array

_SCORES_AT_ONCE = 2**25
_COMMON = 0.03
"""A term in this share of the documents is quicker to multiply as a dense row."""
_FP32_ERROR = 1e-4
"""Bounds the error of a sum in fp32, as a share of its terms' sizes."""
_GROUP = 16
_LOWEST = float(np.finfo(np.float32).min)

Terms = Sequence[Hashable]


class BM25:
    """An index that scores all documents in fp32, and those that may be among the best again in fp64."""

    def __init__(self, documents: Sequence[Terms]) -> None:
        okapi = BM25Okapi(documents if any(documents) else [[None]] * len(documents))  # it divides by their length
        spread = Counter(term for counts in okapi.doc_freqs for term in counts)
        self._places = {term: place for place, (term, _) in enumerate(spread.most_common())}
        self._common = sum(count >= _COMMON * len(documents) for count in spread.values())
        self._weights = weights = self._counts(okapi.doc_freqs)  # [N, V]
        idf = np.array([okapi.idf[term] for term in self._places])
        norm = okapi.k1 * (1 - okapi.b + okapi.b * np.array(okapi.doc_len) / okapi.avgdl)
        tf = weights.data
        weights.data = idf[weights.indices] * tf * (okapi.k1 + 1) / (tf + np.repeat(norm, np.diff(weights.indptr)))
        self._errors = _FP32_ERROR * abs(idf) * (okapi.k1 + 1)
        by_term = weights.T.tocsr().astype(np.float32)
        self._dense, self._sparse = by_term[: self._common].toarray(), by_term[self._common :]

    def nearest(
        self, queries: Sequence[Terms], count: int, barred: Iterable[list[int]] = ()
    ) -> Iterator[dict[int, float]]:
        """The best documents' scores, best first, less each query's `barred` ones. In a tie the earlier one wins."""
        for (query, rough, error), excluded in zip(self._screened(queries), chain(barred, repeat([])), strict=False):
            rough[excluded] = -np.inf
            close = np.flatnonzero(rough >= max(_score_reached_by(rough, count) - error, _LOWEST))
            scores = self._weights[close] @ query
            best = np.argsort(-scores.round(7), kind="stable")[:count]
            yield dict(zip(close[best].tolist(), scores[best].tolist(), strict=True))

    def _screened(self, queries: Sequence[Terms]) -> Iterator[tuple[Array, Array, float]]:
        """Each query's term counts, rough scores and their error. The next few queries overwrite the scores."""
        documents = self._weights.shape[0]
        step = max(min(_SCORES_AT_ONCE // documents, _SCORES_AT_ONCE // len(self._places), len(queries)), 1)
        room = np.empty((step, documents), np.float32)
        for start in range(0, len(queries), step):
            counts = self._counts(map(Counter, queries[start : start + step])).astype(np.float32)
            rough = np.matmul(counts[:, : self._common].toarray(), self._dense, out=room[: counts.shape[0]])
            rare = counts[:, self._common :] @ self._sparse
            for row, (query, error) in enumerate(zip(counts.toarray(), counts @ self._errors, strict=True)):
                span = slice(*rare.indptr[row : row + 2])
                np.add.at(rough[row], rare.indices[span], rare.data[span])
                yield query, rough[row], float(error)

    def _counts(self, rows: Iterable[Mapping[Hashable, int]]) -> csr_array:
        columns, values, ends = [], [], [0]
        for row in rows:
            known = [term for term in row if term in self._places]
            columns += [self._places[term] for term in known]
            values += [row[term] for term in known]
            ends.append(len(columns))
        arrays = np.array(values, float), np.array(columns, np.int32), np.array(ends, np.int32)
        return csr_array(arrays, shape=(len(ends) - 1, len(self._places)))


def _score_reached_by(scores: Array, count: int) -> float:
    """A score that at least `count` reach. Ranking only the best of each group is quicker than ranking all."""
    groups = len(scores) // _GROUP
    best = scores[: groups * _GROUP].reshape(_GROUP, groups).max(0) if groups >= count else scores
    return float(np.partition(best, -count)[-count])
