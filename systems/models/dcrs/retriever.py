"""Knowledge-aware contrastive pre-training of the dialogue encoder (section 4.1)."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import TrainingData, examples
from ...base import Context
from ...neural.batching import pad
from ...neural.graph import GraphEncoder, entity_table
from ...neural.pooling import AttentionPooling
from ...neural.tokens import Ids
from ...neural.training import Objective, sample_rows, train
from .encoders import ContextEncoder
from .settings import RetrieverSettings


class Row(NamedTuple):
    ids: Ids
    entities: list[int]


class Retriever(nn.Module):
    def __init__(self, settings: RetrieverSettings, data: TrainingData, context: Context) -> None:
        super().__init__()
        self._settings, self._data, self._context = settings, data, context
        self.encoder = ContextEncoder(settings, data, context)
        self.graph = GraphEncoder(data.graph, settings.entity_width)
        self.pooling = AttentionPooling(settings.entity_width)
        self.w_c = nn.Linear(settings.entity_width, self.encoder.width, bias=False)

    def forward(self, rows: Sequence[Ids]) -> Tensor:
        """h_c [B, d_c], of length 1."""
        states = self.encoder(rows).float()  # [B, L, d_c]
        if self._settings.pooling == "cls":
            return F.normalize(states[:, 0], dim=-1)
        _, real = pad(rows, states.device)
        return F.normalize((states * real[..., None]).sum(1), dim=-1)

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
        settings, context = self._settings, self._context
        rows = [
            Row(self.encoder.query_ids(query), query.entities[: settings.max_entities])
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

    def _contrast(self, anchors: Tensor, positives: Tensor) -> Tensor:
        """InfoNCE on unit vectors; 0 when there are none."""
        with torch.autocast(anchors.device.type, enabled=False):
            logits = anchors @ positives.T / self._settings.temperature
        diagonal = torch.arange(len(anchors), device=anchors.device)
        return F.cross_entropy(logits, diagonal, reduction="sum") / max(len(anchors), 1)
