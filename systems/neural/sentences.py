"""Sentence embeddings from any sentence-transformers model, in fp32."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from ...core.libraries import require_library
from .hub import OWN_ATTENTION, missing, pinned, revision

if TYPE_CHECKING:
    import numpy as np


def embed(model: str, texts: Sequence[str], device: str, instruction: str = "") -> "np.ndarray":
    """Unit vectors [N, d]. The model is loaded on first use."""
    vectors: np.ndarray = _load(model, revision(model), device).encode(
        list(texts), prompt=instruction or None, normalize_embeddings=True, show_progress_bar=False
    )
    return vectors


@cache
def _load(model: str, revision: str, device: str) -> Any:
    require_library("torch", f"The sentence encoder {model}")
    from sentence_transformers import SentenceTransformer

    from .runtime import prepare

    prepare()
    try:
        source = pinned(model)
        name = source["pretrained_model_name_or_path"]
        options = {"revision": source.get("revision"), "model_kwargs": dict(OWN_ATTENTION)}
        return SentenceTransformer(name, device=device, **options).float()
    except (OSError, ValueError) as error:
        raise missing(model, error) from error
