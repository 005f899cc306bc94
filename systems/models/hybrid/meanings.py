"""What each item is about, from a frozen sentence encoder. Items that training rarely mentions gain the most."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from ....datasets import Item
from ....datasets.model import LONGEST_ATTRIBUTE
from ...neural.batching import sample
from ...neural.sentences import embed
from .settings import LARGE_CATALOGUE

_FILE = "meanings.npy"
_DESCRIPTION_WORDS = 40
_CATEGORIES = 50
"""A key with at most this many values, such as genre, says what kind of item it is."""
_COMPONENTS = 128


def descriptions(catalogue: Sequence[Item]) -> list[str]:
    """The first words of each item's title, categories and prose."""
    values = defaultdict(set)
    for item in catalogue:
        for pair in item.attributes:
            values[pair.key].add(pair.value)

    def described(item: Item) -> str:
        prose = [pair.value for pair in item.attributes if len(pair.value) > LONGEST_ATTRIBUTE]
        kinds = [p.value for p in item.attributes if len(values[p.key]) <= _CATEGORIES and p.value not in prose]
        return " ".join(". ".join(filter(None, [item.title, ", ".join(kinds), *prose])).split()[:_DESCRIPTION_WORDS])

    return list(map(described, catalogue))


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
