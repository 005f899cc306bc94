"""Graph layers whose input is the node's identity, so that each is a weighted sum of rows of a table."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import RGCNConv

from ....datasets import Graph
from ...neural.graph import EntityTable, both_ways, entity_table
from ...neural.runtime import full_precision

Edge = tuple[int, int, int]


class NodeEncoder(nn.Module, ABC):
    """Training computes only the nodes that a batch needs. Prediction computes all of them, once."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self._whole: EntityTable | None = None

    @abstractmethod
    def forward(self, nodes: Tensor) -> Tensor:
        """[N, width] for `nodes` [N]."""

    def train(self, mode: bool = True) -> Self:
        self._whole = None
        return super().train(mode)

    def table(self, rows: Iterable[Sequence[int]], *also: Tensor) -> EntityTable:
        device = next(self.parameters()).device
        with full_precision(next(self.parameters())):
            if self.training:
                return entity_table(self, [torch.tensor([0, *(n for row in rows for n in row)], device=device), *also])
            if self._whole is None:
                with torch.no_grad():
                    self._whole = entity_table(self, [torch.arange(self.size, device=device)])
        return self._whole


class _Incoming(nn.Module):
    """Each node's incoming edges, with a relation, a source and a weight."""

    starts: Tensor
    relation: Tensor
    source: Tensor
    weight: Tensor

    def __init__(self, size: int, edges: Tensor, weight: Tensor) -> None:
        super().__init__()
        relation, target, source = edges
        order = target.argsort(stable=True)
        self.register_buffer("starts", F.pad(target.bincount(minlength=size).cumsum(0), (1, 0)), persistent=False)
        for name, values in (("relation", relation), ("source", source), ("weight", weight)):
            self.register_buffer(name, values[order], persistent=False)

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The relations, sources and weights [E] of the nodes' edges, and where each node's begin [N]."""
        first = self.starts[nodes]
        counts = self.starts[nodes + 1] - first
        offsets = counts.cumsum(0) - counts
        shifts = (first - offsets).repeat_interleave(counts)
        edges = shifts + torch.arange(len(shifts), device=nodes.device)
        return self.relation[edges], self.source[edges], self.weight[edges], offsets


def common_relations(graph: Graph, least: int) -> list[Edge]:
    """The edges of relations that have more than `least` of them or, in a small graph, 1% of all."""
    links = [edge for edge in graph.edges if edge[0] != edge[2]]
    counts = Counter(relation for _, relation, _ in links)
    return [edge for edge in links if counts[edge[1]] > min(least, len(links) / 100)]


class FeaturelessRGCN(NodeEncoder):
    """`RGCNConv` on one-hot inputs, without building each relation's [nodes, width] matrix. Edges run both ways."""

    def __init__(self, size: int, edges: Iterable[Edge], width: int, bases: int) -> None:
        super().__init__(size)
        links = both_ways(edges)
        kinds, links[0] = links[0].unique(return_inverse=True)
        self.conv = RGCNConv(size, width, max(len(kinds), 1), num_bases=bases)
        _, pair, counts = (links[0] * size + links[1]).unique(return_inverse=True, return_counts=True)
        self.incoming = _Incoming(size, links, 1 / counts[pair])

    def forward(self, nodes: Tensor) -> Tensor:
        conv, bases = self.conv, self.conv.num_bases
        relation, source, mean, offsets = self.incoming(nodes)
        rows = source[:, None] + self.size * torch.arange(bases, device=nodes.device)  # [E, bases]
        weights = conv.comp.gather(0, relation[:, None].expand(-1, bases)) * mean[:, None]
        table = conv.weight.flatten(0, 1)
        sums = F.embedding_bag(rows.flatten(), table, offsets * bases, mode="sum", per_sample_weights=weights.flatten())
        out: Tensor = sums + F.embedding(nodes, conv.root) + conv.bias
        return out


class GCN(NodeEncoder):
    """Embeddings through one layer of Kipf and Welling's: D^-½ (A + I) D^-½ E W."""

    def __init__(self, size: int, pairs: Iterable[tuple[int, int]], width: int) -> None:
        super().__init__(size)
        self.embeddings = nn.Parameter(torch.randn(size, width) * width**-0.5)
        self.linear = nn.Linear(width, width)
        loops = torch.arange(size) * torch.tensor([[0], [1], [1]])
        links = torch.cat([both_ways((one, 0, other) for one, other in pairs), loops], 1)
        scale = links[1].bincount().float().rsqrt()
        self.incoming = _Incoming(size, links, scale[links[1]] * scale[links[2]])

    def forward(self, nodes: Tensor) -> Tensor:
        _, source, weights, offsets = self.incoming(nodes)
        out: Tensor = self.linear(
            F.embedding_bag(source, self.embeddings, offsets, mode="sum", per_sample_weights=weights)
        )
        return out
