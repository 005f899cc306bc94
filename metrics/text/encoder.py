"""Runs the pretrained encoder of a metric, in fp32. torch is imported on first use."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...core.libraries import disable_hub_kernels
from ..stats.statistics import Array

_TEXTS_AT_ONCE = 32


class Encoder(NamedTuple):
    model: str
    revision: str
    """A commit on the hub. It is fixed, so that a score means the same on every machine."""
    layer: int
    """The layer whose output is read, from 1."""
    max_tokens: int
    """A longer text is cut."""

    def __str__(self) -> str:
        return f"model:{self.model}@{self.revision[:12]},layer:{self.layer}"


def token_vectors(encoder: Encoder, texts: Iterable[str]) -> dict[str, Array]:
    """[L, d] for each text, with the tokens that the encoder puts around it."""
    import torch

    tokenizer, model = _load(encoder)
    tokens = {text: tokenizer.encode(text, truncation=True, max_length=encoder.max_tokens) for text in texts}
    by_length = sorted(tokens, key=lambda text: (len(tokens[text]), text))  # so that a batch has little padding
    vectors: dict[str, Array] = {}
    for start in range(0, len(by_length), _TEXTS_AT_ONCE):
        batch = by_length[start : start + _TEXTS_AT_ONCE]
        inputs = tokenizer.pad({"input_ids": [tokens[text] for text in batch]}, return_tensors="pt")
        with torch.inference_mode():
            states = model(**inputs.to(model.device)).last_hidden_state.cpu().numpy()
        vectors |= {text: padded[: len(tokens[text])] for text, padded in zip(batch, states, strict=True)}
    return vectors


@cache
def _load(encoder: Encoder) -> tuple[Any, Any]:
    """The tokeniser, and the model without the layers after the one that is read."""
    import torch
    from transformers import AutoModel, AutoTokenizer, logging

    disable_hub_kernels()
    logging.set_verbosity_error()  # it would list the weights that are left out
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(encoder.model, revision=encoder.revision)
        model = AutoModel.from_pretrained(
            encoder.model,
            revision=encoder.revision,
            num_hidden_layers=encoder.layer,
            add_pooling_layer=False,
            dtype=torch.float32,
            use_safetensors=True,
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the model '{encoder.model}' ({cause}). Check the connection to huggingface.co."
        ) from error
    return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu")
