"""Top-K retrieval of demonstrations from the training turns (Eq. 6)."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ....datasets import Example, Query
from ...base import Context
from ...neural.batching import chunks, in_batches
from ...neural.runtime import inference
from .depth import depth
from .nearest import exact_index
from .retriever import VECTORS, Retriever

_QUERIES_AT_ONCE = 4096


class DemonstrationSearch:
    """Exact inner-product search. A query never gets a turn of its own dialogue."""

    def __init__(self, retriever: Retriever, folder: Path, k: int, context: Context) -> None:
        self._retriever, self._k, self._context = retriever, k, context
        self._vectors = load_file(folder / VECTORS)["vectors"]
        self._rows = {ids: row for row, ids in enumerate(retriever.corpus)}
        self._turns = list(retriever.corpus.values())
        self._depth = min(depth([example for turns in self._turns for example in turns], k), len(self._turns))
        self._index = exact_index(self._vectors, context.hardware.device)

    def __call__(self, queries: Sequence[Query]) -> list[list[Example]]:
        found = []
        for part in chunks(queries, _QUERIES_AT_ONCE):
            nearest = self._index.nearest(self._encode(part), self._depth)
            for query, rows in zip(part, nearest, strict=True):
                others = (turn for row in rows for turn in self._turns[row] if turn.query.dialogue != query.dialogue)
                found.append(list(islice(others, self._k)))
        return found

    def _encode(self, queries: Sequence[Query]) -> np.ndarray:
        """[N, d_c]. A context that is in the corpus already has its vector."""
        contexts = [self._retriever.encoder.ids(query.turns) for query in queries]
        new = [ids for ids in contexts if ids not in self._rows]
        with inference(self._context):
            encoded = iter(in_batches(lambda batch: self._retriever(batch).cpu().numpy(), new, len, self._context))
        return np.stack([self._vectors[self._rows[ids]] if ids in self._rows else next(encoded) for ids in contexts])
