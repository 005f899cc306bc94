"""Entity vectors from a knowledge graph."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import RGCNConv

from ...core.memory import uncollected
from ...datasets import Graph, InputError, TrainingData
from .batching import pad

BASES = 8
"""Each relation's matrix is a learned sum of this many shared ones: W_r = Σ_b a_rb V_b."""
_INITIAL_SPREAD = 0.01


@uncollected()
def both_ways(edges: Iterable[tuple[int, int, int]]) -> Tensor:
    """[3, E]: relation, target, source. Sorted, and without self-loops."""
    links = {(r, a, b) for head, r, tail in edges for a, b in ((head, tail), (tail, head)) if a != b}
    return torch.tensor(sorted(links), dtype=torch.long).view(-1, 3).T


def mentioned_nodes(data: TrainingData) -> list[int]:
    """The items' nodes, and those that a training turn mentions."""
    mentioned = {node for dialogue in data.train for turn in dialogue.turns for node in turn.entities}
    return sorted({*mentioned, *(item.entity for item in data.catalogue)})


class GraphEncoder(nn.Module):
    """Entity embeddings and one R-GCN layer (Schlichtkrull et al. 2018), computed only for the nodes asked for.

    A node's vector is h_i = W_0 e_i + Σ_r mean(W_r e_j) + b, with the mean over its neighbours j by the relation r.
    Edges run both ways. The graph's own self-loops are left out, since the layer's root weight is one.

    Args:
        graph: Such as `data.graph`.
        width: The size of a node's vector.

    Raises:
        InputError: If the graph has no node.
    """

    def __init__(self, graph: Graph, width: int) -> None:
        super().__init__()
        if not graph.entities:
            raise InputError("The dataset has no knowledge graph. Add a graph file, or attributes to the items file.")
        self.embeddings = nn.Parameter(torch.randn(len(graph.entities), width) * _INITIAL_SPREAD)
        self.conv = RGCNConv(width, width, max(graph.relations, 1), num_bases=BASES)
        self.edges: Tensor
        self.register_buffer("edges", both_ways(graph.edges), persistent=False)

    def forward(self, nodes: Tensor) -> Tensor:
        """Return the vectors [..., width] of `nodes`, a tensor of any shape, before any activation."""
        distinct, places = nodes.unique(return_inverse=True)
        vectors = self._encode(distinct)
        return vectors if torch.equal(distinct, nodes) else F.embedding(places, vectors)

    def _encode(self, nodes: Tensor) -> Tensor:
        """[N, width] for the distinct `nodes` [N].

        `RGCNConv.forward` multiplies every node by every relation's matrix, which takes minutes a step on ReDial.
        This averages, and multiplies, only for the (node, relation) pairs that have an edge.
        """
        conv = self.conv
        rows = torch.full((len(self.embeddings),), -1, device=nodes.device)
        rows[nodes] = torch.arange(len(nodes), device=nodes.device)
        relation, target, source = self.edges[:, rows[self.edges[1]] >= 0]
        pairs, pair = torch.unique_consecutive(relation * len(nodes) + rows[target], return_inverse=True)
        out: Tensor = (F.embedding(nodes, self.embeddings) @ conv.root).float() + conv.bias
        if not len(pairs):
            return out
        size = (len(self.embeddings), len(pairs))
        means = conv.propagate(torch.stack([source, pair]), x=self.embeddings, edge_type_ptr=None, size=size)
        present, counts = torch.unique_consecutive(pairs // len(nodes), return_counts=True)
        weights = (conv.comp[present] @ conv.weight.flatten(1)).unflatten(1, conv.root.shape)  # W_r: [R, d, d]
        messages = [part @ weight for part, weight in zip(means.split(counts.tolist()), weights, strict=True)]
        return out.index_add(0, pairs % len(nodes), torch.cat(messages).float())


class EntityTable:
    """The vectors of some nodes, to look rows up in."""

    def __init__(self, nodes: Tensor, vectors: Tensor) -> None:
        self._nodes, self.vectors = nodes, vectors

    def __getitem__(self, nodes: Tensor) -> Tensor:
        return F.embedding(torch.searchsorted(self._nodes, nodes.contiguous()), self.vectors)

    def rows(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Vectors [B, n, d] and their mask [B, n]."""
        nodes, mask = pad(rows, self.vectors.device)
        return self[nodes], mask


def entity_table(encoder: nn.Module, needed: Sequence[Tensor]) -> EntityTable:
    """Encode each node in `needed` once."""
    nodes = torch.cat([part.flatten() for part in needed]).unique()
    return EntityTable(nodes, encoder(nodes))
