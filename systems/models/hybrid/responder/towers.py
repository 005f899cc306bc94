"""Two towers, whose vectors' inner product scores a reply for a context."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional as F

from ..bags import summed, table


class Inputs(NamedTuple):
    """B contexts, or B replies."""

    bags: Sequence[csr_array]
    """Each is [B, its terms]."""
    meanings: Tensor
    """[B, any width]."""

    def rows(self, places: Sequence[int]) -> "Inputs":
        return Inputs([bag[places] for bag in self.bags], self.meanings[places])


class _Parts(nn.Module):
    """A vector for each bag, and one for the meanings."""

    def __init__(self, terms: Sequence[int], meaning_width: int, width: int) -> None:
        super().__init__()
        self.terms = nn.ParameterList([table(count, width) for count in terms])
        self.meaning = table(meaning_width, width)

    def forward(self, inputs: Inputs) -> Tensor:
        """[B, bags + 1, d]."""
        return torch.stack([*map(summed, inputs.bags, self.terms), inputs.meanings @ self.meaning], 1)


class Towers(nn.Module):
    """Several pairs of towers. A reply's score is the mean of theirs."""

    def __init__(self, context: Inputs, reply: Inputs, members: int, width: int) -> None:
        """The inputs give only the sizes."""
        super().__init__()

        def parts(like: Inputs) -> nn.ModuleList:
            terms = [bag.shape[1] for bag in like.bags]
            return nn.ModuleList(_Parts(terms, like.meanings.shape[1], width) for _ in range(members))

        joined = (len(context.bags) + 1) * width
        self.context_parts, self.reply_parts = parts(context), parts(reply)
        self.mixers = nn.ModuleList(
            nn.Sequential(nn.Linear(joined, 2 * width), nn.GELU(), nn.Linear(2 * width, width)) for _ in range(members)
        )

    def contexts(self, inputs: Inputs) -> Tensor:
        """[B, members·d]."""
        return torch.cat([self._context(member, inputs) for member in range(len(self.mixers))], 1) / len(self.mixers)

    def replies(self, inputs: Inputs) -> Tensor:
        """[B, members·d]."""
        return torch.cat([parts(inputs).sum(1) for parts in self.reply_parts], 1)

    def loss(self, member: int, contexts: Inputs, replies: Inputs) -> Tensor:
        """Each context must tell its own reply from the others of the batch."""
        scores = self._context(member, contexts) @ self.reply_parts[member](replies).sum(1).T
        return F.cross_entropy(scores, torch.arange(len(scores)))

    def _context(self, member: int, inputs: Inputs) -> Tensor:
        parts = self.context_parts[member](inputs)
        vectors: Tensor = parts.sum(1) / parts.shape[1] ** 0.5 + self.mixers[member](parts.flatten(1))
        return vectors
