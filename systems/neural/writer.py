"""A writer for users to extend: a pretrained decoder, with room for text or vectors before the dialogue."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...datasets import Query, TrainingData
from ..base import Context
from .backbones import require_positions
from .generation import Generator
from .language_model import LanguageModel, Prompted
from .settings import Vocabulary
from .tokens import Ids


class _Input(NamedTuple):
    ids: Ids
    query: Query


class Writer(Generator[_Input]):
    """A model of GPT-2's architecture, tuned to write the next turn. Subclass it to give it a prompt.

    The loss is on the response alone, and the epoch with the lowest validation loss is kept. Items are written as
    `<movie>`, and no trigram is repeated.

    Args:
        name: A Hugging Face name, or a local folder with safetensors weights.
        data: The training data.
        context: The run's context.
        layers: Keep only this many of the first layers.
        context_tokens: How many of the dialogue's last tokens are read, and at most as many of `prompt_text`'s.
        response_tokens: The longest response.
        vocabulary: `full`, or `training` to write only the tokens of the training responses, which is quicker.
        frozen: Whether the pretrained weights stay as they are, so that only your own are trained.

    Attributes:
        width: The size of the model's input vectors.

    Raises:
        InputError: If the model does not load, has another architecture, or cannot read that many tokens.
    """

    def __init__(
        self,
        name: str,
        data: TrainingData,
        context: Context,
        *,
        layers: int | None = None,
        context_tokens: int = 200,
        response_tokens: int = 50,
        vocabulary: Vocabulary = "full",
        frozen: bool = False,
    ) -> None:
        lm = LanguageModel(name, layers, context, frozen=frozen)
        require_positions(lm.body, 1 + context_tokens + response_tokens)
        super().__init__(lm, data, vocabulary, response_tokens)
        self.width, self._context_tokens = lm.width, context_tokens

    def prompt_text(self, query: Query) -> str:
        """Return a text to put before the dialogue of `query`, such as facts about its items."""
        return ""

    def prompt_vectors(self, queries: Sequence[Query]) -> Tensor | None:
        """Return learned vectors [B, P, width] to put before the text of each of B `queries`."""
        return None

    def features(self, queries: Sequence[Query]) -> list[_Input]:
        limit = self._context_tokens
        return [
            _Input(self.lm.tokens.text(self.prompt_text(query))[:limit] + self.lm.context_ids(query, limit), query)
            for query in queries
        ]

    def length(self, features: _Input) -> int:
        return len(features.ids)

    def prompted(self, features: Sequence[_Input], written: Sequence[Ids]) -> Prompted:
        parts = [self.lm.embed([row.ids + ids for row, ids in zip(features, written, strict=True)])]
        vectors = self.prompt_vectors([row.query for row in features])
        if vectors is not None:
            parts.insert(0, (vectors, torch.ones(vectors.shape[:2], dtype=torch.bool, device=vectors.device)))
        prompt_length = max(len(row.ids) for row in features) + (0 if vectors is None else vectors.shape[1])
        require_positions(self.lm.body, 1 + prompt_length + self._response_tokens)
        return Prompted(*self.lm.sequence(*parts))
