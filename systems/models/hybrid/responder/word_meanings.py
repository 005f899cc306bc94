"""What a turn is about: a weighted sum of the frozen sentence encoder's vectors for its words.

The encoder reads each common word once. Reading every turn would take many times as long as all of the training.
"""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor
from torch.nn import functional as F

from .....datasets import TrainingData
from ....neural.sentences import embed
from ..terms import Vocabulary
from .features import words

_WORDS, _VECTORS = "words.json", "vectors.safetensors"
_MOST_WORDS = 5000
_COMMON_SHARE = 3e-3
"""A word counts for less once it makes up about this share of the text, as in Arora et al. 2017."""


def write(encoder: str, data: TrainingData, folder: Path) -> None:
    counts = Counter(word for dialogue in data.train for turn in dialogue.turns for word in words(turn.masked))
    common = sorted(word for word, _ in counts.most_common(_MOST_WORDS)) or [""]
    vectors = embed(encoder, common, "cpu")
    shares = np.array([counts[word] for word in common], np.float32) / max(counts.total(), 1)
    weights = np.sqrt(_COMMON_SHARE / (_COMMON_SHARE + shares))
    save_file({"vectors": (vectors - vectors.mean(0)) * weights[:, None]}, folder / _VECTORS)
    (folder / _WORDS).write_text(json.dumps(common), encoding="utf-8")


class WordMeanings:
    def __init__(self, folder: Path | None) -> None:
        """`folder` is the one that `write` filled. Without one, every text has the vector 0."""
        self._words = Vocabulary.of(json.loads((folder / _WORDS).read_bytes()) if folder else [])
        self._vectors = load_file(folder / _VECTORS)["vectors"] if folder else np.zeros((1, 1), np.float32)
        self.width = self._vectors.shape[1]

    def __call__(self, texts: Iterable[str]) -> Tensor:
        """Unit vectors [texts, width]."""
        return F.normalize(torch.from_numpy(self._words.matrix(map(words, texts)) @ self._vectors))
