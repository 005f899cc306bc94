"""The embeddings of the items' descriptions, and the search in them."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional as F

from ....datasets import Item, Query
from ...base import DEFAULT_DEPTH, Context, Ranking
from ...neural.batching import chunks
from ...neural.descriptions import descriptions
from ...neural.ranker import rankings
from ...neural.runtime import autocast
from ...neural.sentences import embed
from .settings import DenseSettings

_FILE = "embeddings.safetensors"
_ITEMS_AT_ONCE = 2048
_SCORES_AT_ONCE = 2**24


def write(encoder: str, catalogue: Sequence[Item], context: Context, folder: Path) -> None:
    """Store the embeddings' mean, and each item's direction from it. What all items share then counts for nothing."""
    described = descriptions(catalogue, with_details=True)
    parts = context.progress.track(chunks(described, _ITEMS_AT_ONCE), "item-embeddings")
    with autocast(context):
        vectors = torch.cat([torch.from_numpy(embed(encoder, texts, context.hardware.device)) for texts in parts])
    centre = vectors.mean(0)
    save_file({"centre": centre, "items": F.normalize(vectors.sub_(centre), out=vectors)}, folder / _FILE)


class Index:
    def __init__(self, settings: DenseSettings, catalogue: Sequence[Item], device: str, folder: Path) -> None:
        self._settings, self._catalogue, self._device = settings, catalogue, device
        self._places = {item.id: place for place, item in enumerate(catalogue)}
        stored = load_file(folder / _FILE)
        self._centre, self._items = stored["centre"], stored["items"]

    def rank(self, queries: Sequence[Query], depth: int = DEFAULT_DEPTH) -> list[Ranking]:
        """score = cosine with the latest turns + `mentions` × cosine with the mentioned items. Every item is scored."""
        ranked = []
        for part in chunks(queries, math.ceil(_SCORES_AT_ONCE / len(self._catalogue))):
            mentioned = torch.stack([self._mentioned(query) for query in part])
            wanted = self._spoken(part) + self._settings.mentions * mentioned
            ranked += rankings(wanted @ self._items.T, self._catalogue, depth)
        return ranked

    def _spoken(self, queries: Sequence[Query]) -> Tensor:
        """[B, d]. The latest turn comes first, so a text that is too long for the encoder loses its oldest words."""
        texts = [" ".join(turn.text for turn in query.turns[::-1][: self._settings.turns]) for query in queries]
        return F.normalize(torch.from_numpy(embed(self._settings.encoder, texts, self._device)) - self._centre)

    def _mentioned(self, query: Query) -> Tensor:
        """[d]: a unit vector, or 0 if no item has been mentioned."""
        total = torch.zeros_like(self._centre)
        for age, turn in enumerate(reversed(query.turns)):
            for item in turn.items:
                total += self._settings.decay**age * self._items[self._places[item]]
        return F.normalize(total, dim=0)
