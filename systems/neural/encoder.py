"""A bidirectional text encoder, and a store for a frozen one's outputs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...datasets import InputError, Turn
from ..base import Context
from .backbones import load_backbone, require_positions
from .batching import by_tokens, pad
from .runtime import inference
from .spool import Spool
from .tokens import Ids, Tokens

STORE_BYTES = 16 * 2**30
"""On disk, in the cache folder. The states that do not fit are computed again at each use."""
SPECIAL_POSITIONS = 4  # the first and last token, and the two positions that RoBERTa reserves


class TextEncoder(nn.Module):
    """BERT or one of its kind, reading the end of a dialogue.

    Args:
        name: A Hugging Face name, or a local folder with safetensors weights.
        context: The run's context.
        layers: Keep only this many of the first layers.
        tokens: How many of the dialogue's last tokens are read.
        frozen: Whether its weights stay as they are in training.
        masks: How many mask tokens go before the dialogue.

    Attributes:
        width: The size of its states.

    Raises:
        InputError: If the model does not load, is no such encoder, or cannot read that many tokens.
    """

    def __init__(
        self,
        name: str,
        context: Context,
        *,
        layers: int | None = None,
        tokens: int = 200,
        frozen: bool = False,
        masks: int = 0,
    ) -> None:
        super().__init__()
        self.body, tokenizer = load_backbone(name, layers, context, frozen=frozen)
        if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id):
            raise InputError(f"{name} is not an encoder like BERT: it lacks a CLS, SEP or mask token.")
        require_positions(self.body, masks + tokens + SPECIAL_POSITIONS)
        self.width: int = self.body.config.hidden_size
        self._tokens, self._limit = Tokens(tokenizer), tokens
        self._opening = (tokenizer.cls_token_id, *[tokenizer.mask_token_id] * masks)

    def ids(self, turns: Sequence[Turn]) -> Ids:
        """Return the token ids of `turns`, with `User:` or `System:` before each. The first is the CLS token."""
        return (
            *self._opening,
            *self._tokens.context(turns, self._limit),
            self._tokens.tokenizer.sep_token_id,
        )

    def forward(self, rows: Sequence[Ids]) -> Tensor:
        """Return the states [B, L, width] of a batch of `ids`, padded on the right. `[:, 0]` is the CLS vector."""
        ids, mask = pad(rows, self.body.device)
        states: Tensor = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        return states


class FrozenStates:
    """The states of a frozen encoder at `positions`, computed ahead for inputs that every epoch reads again.

    Only `precompute` fills the store, in a fixed order. In bf16 a state varies a little with its batch, so a
    store filled along the way would make a resumed run differ from an unbroken one.
    """

    def __init__(self, encoder: TextEncoder, context: Context, positions: slice = slice(None)) -> None:
        self.encoder = encoder.to(context.hardware.device).eval()
        self._context, self._positions = context, positions
        self._dtype = torch.bfloat16 if context.hardware.precision == "bf16" else torch.float32
        self._store: Spool | None = None

    def precompute(self, rows: Sequence[Ids], what: str) -> None:
        """Replace the store with the states of `rows`, as far as `STORE_BYTES` goes."""
        if self._store:
            self._store.close()
        self._store = store = Spool(self._context.cache.root, self._dtype)
        for batch in self._context.progress.track(self._batches({*rows}), what):
            if store.bytes < STORE_BYTES:
                for row, states in zip(batch, self._compute(batch), strict=True):
                    store[row] = states

    def __call__(self, rows: Sequence[Ids]) -> tuple[Tensor, Tensor]:
        """States [B, L, width] and their mask [B, L], padded on the right."""
        device, store = self._context.hardware.device, self._store
        by_row = {row: store[row].to(device) for row in rows if row in store} if store else {}
        for batch in self._batches({*rows} - by_row.keys()):
            by_row.update(zip(batch, self._compute(batch), strict=True))
        states = [by_row[row] for row in rows]
        real = [torch.ones(len(state), dtype=torch.bool, device=device) for state in states]
        return pad_sequence(states, batch_first=True).float(), pad_sequence(real, batch_first=True)

    def _batches(self, rows: set[Ids]) -> list[Sequence[Ids]]:
        return by_tokens(sorted(rows, key=lambda row: (len(row), row)), len, self._context)

    def _compute(self, rows: Sequence[Ids]) -> list[Tensor]:
        with inference(self._context):
            states = self.encoder(rows).to(self._dtype)
        return [state[: len(row)][self._positions] for state, row in zip(states, rows, strict=True)]
