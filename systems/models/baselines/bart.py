"""BART (Lewis et al. 2020), tuned in full on context → response."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from ....datasets import InputError, Query, TrainingData
from ...base import Context
from ...neural.backbones import load_backbone, require_positions
from ...neural.base_writer import Row
from ...neural.batching import pad
from ...neural.decoding import Continuation
from ...neural.generation import PretrainedWriter
from ...neural.token_model import TokenModel
from ...neural.tokens import Ids
from .settings import TunedSettings


class BARTWriter(PretrainedWriter[Ids, TokenModel]):
    def __init__(self, name: str, settings: TunedSettings, data: TrainingData, context: Context) -> None:
        body, tokenizer = load_backbone(name, settings.layers, context, frozen=False)
        if body.config.model_type != "bart":
            raise InputError(f"{name} is not of BART's architecture.")
        require_positions(body, 2 + max(settings.context_tokens, settings.response_tokens))
        for module in body.modules():  # BART keeps its rates as numbers
            for rate in ("dropout", "activation_dropout"):
                if isinstance(getattr(module, rate, None), float):
                    setattr(module, rate, settings.dropout)
        super().__init__(TokenModel(body, tokenizer, frozen=False), data, settings.vocabulary, settings.response_tokens)
        self._limit, self._begin = settings.context_tokens, tokenizer.bos_token_id
        self._opening = (body.config.decoder_start_token_id, self._begin)

    def features(self, queries: Sequence[Query]) -> list[Ids]:
        return [(self._begin, *self.lm.context_ids(query, self._limit), self.lm.end) for query in queries]

    def length(self, features: Ids) -> int:
        return len(features)

    def token_losses(self, batch: Sequence[Row[Ids]]) -> Tensor:
        memory = self._encode([row.features for row in batch])
        states = self._decode([self._opening + row.target[:-1] for row in batch], *memory).last_hidden_state
        return self._losses(states[:, len(self._opening) - 1 :], *pad([row.target for row in batch], states.device))

    def begin(self, features: Sequence[Ids], context: Context) -> Continuation:
        with context.stopwatch("prompts"):
            memory, mask = self._encode(features)
        head, first = self.lm.head(), self._decode([self._opening] * len(features), memory, mask)

        def advance(slots: list[int], kept: Tensor | None) -> Tensor:
            nonlocal memory, mask
            if kept is not None:
                first.cache.batch_select_indices(kept)
                memory, mask = memory[kept], mask[kept]
            tokens = [[self.lm.vocabulary[slot]] for slot in slots]
            return head(self._decode(tokens, memory, mask, first.cache).last_hidden_state[:, -1])

        return Continuation(head(first.last_hidden_state[:, -1]), advance, self.lm.vocabulary.index(self.lm.end))

    def _encode(self, contexts: Sequence[Ids]) -> tuple[Tensor, Tensor]:
        vectors, mask = self.lm.embed(contexts, left=False)
        return self.lm.body.encoder(inputs_embeds=vectors, attention_mask=mask).last_hidden_state, mask

    def _decode(self, rows: Sequence[Sequence[int]], memory: Tensor, mask: Tensor, cache: Any = None) -> Any:
        vectors, _ = self.lm.embed(rows, left=False)  # no real token attends to padding on its right
        return self.lm.body.decoder(
            inputs_embeds=vectors,
            encoder_hidden_states=memory,
            encoder_attention_mask=mask,
            cache=cache,
            use_cache=True,
        )
