"""Sentence embeddings, for retrieval and for choosing an open key's example values."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ....core.libraries import require_library
from ....core.stages import Stage
from ...base import Context
from ...neural.hub import revision
from ...neural.sentences import embed

if TYPE_CHECKING:
    import numpy as np


class Embedder:
    def __init__(self, model: str, instruction: str, context: Context) -> None:
        self._model, self._instruction, self._context = model, instruction, context

    def __call__(self, texts: Sequence[str]) -> "np.ndarray":
        """Unit vectors [N, d]."""
        return embed(self._model, texts, self._context.hardware.device, self._instruction)

    def representatives(self, values: Sequence[str], count: int) -> list[str]:
        """The value nearest to each of `count` k-means centres (appendix A.3). No seed changes them."""
        distinct = sorted(set(values))
        if len(distinct) <= count:
            return distinct

        def build(folder: Path) -> None:
            require_library("torch", f"The encoder that picks {count} (open_values) of a key's {len(distinct)} values")
            from sklearn.cluster import KMeans

            distances = KMeans(count, n_init=10, random_state=0).fit_transform(self(distinct))
            chosen = sorted({distinct[place] for place in distances.argmin(0)})
            (folder / "values.json").write_text(json.dumps(chosen), encoding="utf-8")

        encoder = [self._model, revision(self._model), self._instruction]
        stage = Stage("open-values", 1, {"values": distinct, "count": count, "encoder": encoder})
        return list(json.loads((self._context.cache.get(stage, build) / "values.json").read_text(encoding="utf-8")))
