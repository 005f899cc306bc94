"""Metrics that compare the meaning of a response and its reference, through a pretrained encoder.

Both sides are read as they are scored, with `<movie>` for each item, and an empty side scores 0. The score of each pair
of texts is cached, so that the other protocol, a slice or a stopped command does not run the encoder on it again.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ...core.libraries import require_library
from ...core.stages import Stage, StageCache
from ..base import Metric
from ..cases import ResponseCase
from ..stats.statistics import Array, Statistics
from .encoder import Encoder, token_vectors

_PAIRS_AT_ONCE = 256
Pair = tuple[str, str]
"""A response and its reference."""


class _EmbeddingMetric(Metric):
    task = "respond"
    bounds = (-1, 1)
    encoder: ClassVar[Encoder]
    """Another one gives other scores, so raise `version` with it."""

    def __init__(self) -> None:
        super().__init__()
        self.signature_options = str(self.encoder)

    def compare(self, response: Array, reference: Array) -> float:
        """The score, from each side's token vectors [L, d]. The first and the last are the encoder's own tokens."""
        raise NotImplementedError

    def statistics(self, cases: Sequence[ResponseCase]) -> Statistics:
        pairs = [(case.response.strip(), case.reference.strip()) for case in cases]
        cache = StageCache()
        scores = {pair: cache.recall(self._stage(pair)) if all(pair) else 0.0 for pair in dict.fromkeys(pairs)}
        if missing := [pair for pair, score in scores.items() if score is None]:
            scores |= self._computed(missing, cache)
        return Statistics.mean([scores[pair] for pair in pairs])

    def _computed(self, pairs: Sequence[Pair], cache: StageCache) -> dict[Pair, float]:
        require_library("torch", f"The metric {self.name}")
        from rich.console import Console
        from rich.progress import track

        scores, console = {}, Console(stderr=True)
        starts = range(0, len(pairs), _PAIRS_AT_ONCE)
        for start in track(starts, self.heading, console=console, transient=True, disable=not console.is_terminal):
            batch = pairs[start : start + _PAIRS_AT_ONCE]
            vectors = token_vectors(self.encoder, {text for pair in batch for text in pair})
            for pair in batch:
                scores[pair] = self.compare(vectors[pair[0]], vectors[pair[1]])
                cache.keep(self._stage(pair), scores[pair])
        return scores

    def _stage(self, pair: Pair) -> Stage:
        return Stage(self.name, self.version, {"encoder": self.encoder, "texts": pair})


class Similarity(_EmbeddingMetric):
    """The cosine of the two sentence embeddings (Reimers and Gurevych 2019), each the mean of its tokens' vectors."""

    name = heading = "similarity"
    encoder = Encoder(
        "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", layer=6, max_tokens=256
    )

    def compare(self, response: Array, reference: Array) -> float:
        return float(_unit(response.mean(0)) @ _unit(reference.mean(0)))


class BertScore(_EmbeddingMetric):
    """BERTScore's F1 (Zhang et al. 2020), with no idf weights and no rescaling.

    Precision is the mean over the response's tokens of the highest cosine with a token of the reference, and recall is
    the reverse. As in the bert-score package, the encoder's own tokens can be matched but are not averaged over, and
    the layer is the one that the package takes for this model. No space is put before a text. The package did put one
    with some older versions of transformers, and its scores then differ.
    """

    name, heading = "bertscore", "BERTScore"
    encoder = Encoder("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", layer=10, max_tokens=512)

    def compare(self, response: Array, reference: Array) -> float:
        cosines = _unit(response) @ _unit(reference).T
        precision, recall = cosines[1:-1].max(1).mean(), cosines[:, 1:-1].max(0).mean()
        return float(2 * precision * recall / (precision + recall))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
