"""Top-K retrieval of demonstrations from the training turns (Eq. 6)."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from ....core.stages import Stage
from ....datasets import Example, Query
from ...base import Context
from ...neural.batching import PREDICTION_BATCH, chunks, in_batches
from ...neural.runtime import inference
from ...neural.tokens import Ids
from .nearest import exact_index
from .retriever import Retriever
from .turns import search_depth

_VECTORS = "corpus.safetensors"
_QUERIES_AT_ONCE = 4096


class DemonstrationSearch:
    """Exact inner-product search among `turns`, whose vectors `stage` keeps. A query's dialogue is left out."""

    def __init__(self, retriever: Retriever, turns: Sequence[Example], k: int, stage: Stage, context: Context) -> None:
        self._retriever, self._k, self._context = retriever, k, context

        # Turns with the same context share one vector, so that they tie exactly and in a fixed order.
        by_context: dict[Ids, list[Example]] = {}
        for example in turns:
            by_context.setdefault(retriever.encoder.query_ids(example.query), []).append(example)
        self._rows = {ids: row for row, ids in enumerate(sorted(by_context, key=len))}
        self._turns = [by_context[ids] for ids in self._rows]
        self._depth = min(search_depth(turns, k), len(self._turns))
        self._vectors = load_file(context.cache.get(stage, self._store_vectors) / _VECTORS)["vectors"]
        self._index = exact_index(self._vectors, context.hardware.device)

    def __call__(self, queries: Sequence[Query]) -> list[list[Example]]:
        retrieved = []
        for part in chunks(queries, _QUERIES_AT_ONCE):
            nearest = self._index.nearest(self._encode(part), self._depth)
            for query, rows in zip(part, nearest, strict=True):
                others = (turn for row in rows for turn in self._turns[row] if turn.query.dialogue != query.dialogue)
                retrieved.append(list(islice(others, self._k)))
        return retrieved

    def _encode(self, queries: Sequence[Query]) -> np.ndarray:
        """[N, d_c]. A context that is in the corpus already has its vector."""
        contexts = [self._retriever.encoder.query_ids(query) for query in queries]
        new = [ids for ids in contexts if ids not in self._rows]
        with inference(self._context):
            encoded = iter(in_batches(lambda batch: self._retriever(batch).cpu().numpy(), new, len, self._context))
        return np.stack([self._vectors[self._rows[ids]] if ids in self._rows else next(encoded) for ids in contexts])

    def _store_vectors(self, folder: Path) -> None:
        batches = self._context.progress.track(chunks([*self._rows], PREDICTION_BATCH), "dcrs-index")
        with inference(self._context):
            vectors = np.concatenate([self._retriever(batch).cpu().numpy() for batch in batches])
        save_file({"vectors": vectors}, folder / _VECTORS)
