"""What each item is about, from a frozen sentence encoder. Items that training rarely mentions gain the most."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from ....datasets import Item
from ...neural.batching import sample
from ...neural.descriptions import descriptions
from ...neural.sentences import embed
from .settings import LARGE_CATALOGUE

_FILE = "meanings.npy"
_COMPONENTS = 128


def write(encoder: str, catalogue: Sequence[Item], folder: Path, precision: str = "fp32") -> None:
    """Store a unit vector for each item, along the embeddings' principal components."""
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
        vectors = embed(encoder, descriptions(catalogue), "cpu")
    vectors -= vectors.mean(0)
    some = vectors[sample(range(len(vectors)), LARGE_CATALOGUE, seed=0)]
    axes = np.linalg.svd(some, full_matrices=False).Vh[:_COMPONENTS]
    np.save(folder / _FILE, normalize(vectors @ axes.T))


def read(folder: Path) -> Tensor:
    return torch.from_numpy(np.load(folder / _FILE))
