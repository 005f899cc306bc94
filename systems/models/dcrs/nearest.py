"""Exact inner-product search: by FAISS on Linux, and by torch elsewhere.

On macOS, FAISS and torch each bring an OpenMP library, and loading both can abort the process. On Windows, loading
FAISS in a worker can hang. So it is neither installed nor imported there. The two find the same neighbours,
except that scores which are equal to about six digits may swap places.
"""

import sys
from importlib.util import find_spec

import numpy as np
import torch

from ...neural.runtime import full_precision

_SCORES_AT_ONCE = 2**24


class FaissIndex:
    """On the GPU if the installed FAISS has one."""

    def __init__(self, vectors: np.ndarray, device: str) -> None:
        import faiss

        self._index: faiss.Index = faiss.IndexFlatIP(vectors.shape[1])
        if device.startswith("cuda") and faiss.get_num_gpus():
            self._gpu = faiss.StandardGpuResources()
            self._index = faiss.index_cpu_to_gpu(self._gpu, torch.device(device).index, self._index)
        self._index.add(vectors)

    def nearest(self, queries: np.ndarray, k: int) -> list[list[int]]:
        """For each of the queries [N, d], the rows of the `k` largest inner products, largest first."""
        rows: list[list[int]] = self._index.search(queries, k)[1].tolist()
        return rows


class TorchIndex:
    def __init__(self, vectors: np.ndarray, device: str) -> None:
        self._vectors = torch.tensor(vectors, dtype=torch.float32, device=device)

    def nearest(self, queries: np.ndarray, k: int) -> list[list[int]]:
        """As `FaissIndex.nearest`. Like FAISS it computes in fp32, also while a model trains in bf16."""
        asked = torch.tensor(queries, dtype=torch.float32, device=self._vectors.device)
        parts = asked.split(max(_SCORES_AT_ONCE // len(self._vectors), 1))
        with full_precision(asked):
            return [rows for part in parts for rows in (part @ self._vectors.T).topk(k).indices.tolist()]


def exact_index(vectors: np.ndarray, device: str) -> FaissIndex | TorchIndex:
    """An index of `vectors` [M, d]."""
    has_faiss = sys.platform == "linux" and find_spec("faiss") is not None
    return FaissIndex(vectors, device) if has_faiss else TorchIndex(vectors, device)
