"""Knowledge-aware contrastive pre-training of the dialogue encoder (section 4.1)."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Example, TrainingData, examples
from ...base import Context
from ...neural.batching import PREDICTION_BATCH, chunks, pad
from ...neural.encoder import TextEncoder
from ...neural.graph import GraphEncoder, entity_table
from ...neural.pooling import AttentionPooling
from ...neural.runtime import inference
from ...neural.tokens import Ids
from ...neural.training import Objective, sample_rows, train
from .corpus import corpus
from .settings import RetrieverSettings

VECTORS = "corpus.safetensors"


class Row(NamedTuple):
    ids: Ids
    entities: list[int]


class Retriever(nn.Module):
    def __init__(self, settings: RetrieverSettings, data: TrainingData, context: Context) -> None:
        super().__init__()
        self._settings, self._data, self._context = settings, data, context
        self.encoder = TextEncoder(
            settings.encoder, context, layers=settings.layers, tokens=settings.context_tokens, frozen=False
        )
        self.graph = GraphEncoder(data.graph, settings.entity_width)
        self.pooling = AttentionPooling(settings.entity_width)
        self.w_c = nn.Linear(settings.entity_width, self.encoder.width, bias=False)

        # Turns with the same context share one vector, so that they tie exactly and in a fixed order.
        self.corpus: dict[Ids, list[Example]] = {}
        for example in corpus(data, settings.corpus_size, context):
            self.corpus.setdefault(self.encoder.ids(example.query.turns), []).append(example)
        self.corpus = dict(sorted(self.corpus.items(), key=lambda entry: len(entry[0])))

    def forward(self, rows: Sequence[Ids]) -> Tensor:
        """h_c [B, d_c]: the CLS vector, of length 1."""
        return F.normalize(self.encoder(rows)[:, 0].float(), dim=-1)

    def losses(self, batch: Sequence[Row]) -> tuple[Tensor, Tensor]:
        """L_ce (Eq. 3) and L_cc (Eq. 4), with in-batch negatives."""
        ids = [row.ids for row in batch]
        h, h_plus = self(ids + ids).chunk(2)  # two dropout masks
        nodes, mask = pad([row.entities for row in batch], h.device)
        entities = entity_table(self.graph, [nodes])[nodes].relu()  # Eq. 1: [B, n, d_e]
        e = F.normalize(self.w_c(self.pooling(entities, mask)).float(), dim=-1)  # Eq. 2
        has_entity = mask.any(1)
        return self._contrast(h[has_entity], e[has_entity]), self._contrast(h, h_plus)

    def fit(self, folder: Path) -> None:
        """Train, then store a vector for each context of the corpus."""
        settings, context = self._settings, self._context
        rows = [
            Row(self.encoder.ids(query.turns), query.entities[: settings.max_entities])
            for query, _ in sample_rows(examples(self._data.train), settings.training, context)
        ]

        def loss(batch: list[Row]) -> Tensor:
            l_ce, l_cc = self.losses(batch)
            return settings.entity_weight * l_ce + settings.context_weight * l_cc  # Eq. 5

        train(
            self,
            Objective("dcrs-retriever", rows, lambda row: len(row.ids), loss),
            settings.training,
            context,
            folder,
        )
        batches = context.progress.track(chunks([*self.corpus], PREDICTION_BATCH), "dcrs-retriever: index")
        with inference(context):
            save_file({"vectors": torch.cat([self(batch).cpu() for batch in batches])}, folder / VECTORS)

    def _contrast(self, anchors: Tensor, positives: Tensor) -> Tensor:
        """InfoNCE on unit vectors; 0 when there are none."""
        with torch.autocast(anchors.device.type, enabled=False):
            logits = anchors @ positives.T / self._settings.temperature
        own = torch.arange(len(anchors), device=anchors.device)
        return F.cross_entropy(logits, own, reduction="sum") / max(len(anchors), 1)
