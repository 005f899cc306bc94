"""Two towers, whose vectors' inner product scores a reply for a context."""

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional as F

from ..bags import summed, table


class Towers(nn.Module):
    def __init__(self, context_terms: int, reply_terms: int, width: int) -> None:
        super().__init__()
        self.context_terms, self.reply_terms = table(context_terms, width), table(reply_terms, width)
        self.mix = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))

    def contexts(self, bags: csr_array) -> Tensor:
        """[B, context terms] to [B, d]."""
        vectors = summed(bags, self.context_terms)
        mixed: Tensor = self.mix(vectors)
        return vectors + mixed

    def replies(self, bags: csr_array) -> Tensor:
        """[B, reply terms] to [B, d]."""
        return summed(bags, self.reply_terms)

    def loss(self, contexts: csr_array, replies: csr_array) -> Tensor:
        """Each context must tell its own reply from the others of the batch."""
        scores = self.contexts(contexts) @ self.replies(replies).T
        return F.cross_entropy(scores, torch.arange(len(scores)))
