"""Tells whether a model has plain causal attention in every layer, so that a batch can share its prompts' start."""

from typing import Any

import torch

from .shared_prefix import ATTENTION, Reading, UnsupportedAttention, Writing, forward

_PROBE = [11, 47, 5, 23, 31, 7, 19, 3]
_TOLERANCE = 0.15
"""The largest error, as a share of the logits' spread. 8-bit rounding is well below it, and a lost state far above."""


def switch_to_shared_prefix(model: Any) -> bool:
    """Give the model our attention if that computes what its own does, and say whether it has it now.

    A short probe shows recurrent layers, biases by distance and attention that cannot be replaced. Windows, and
    positions that are scaled by the prompt's length, show only in long prompts, so the configuration must tell those.
    """
    if not model.is_backend_compatible() or _depends_on_length(model.config.get_text_config()):
        return False
    original = model.config._attn_implementation
    with torch.inference_mode():
        expected = model(torch.tensor([_PROBE], device=model.device), use_cache=False).logits[0, -1].float().cpu()
        model.set_attn_implementation(ATTENTION)
        try:
            error = (_through_shared_prefix(model) - expected).std() / expected.std()
        except (UnsupportedAttention, KeyError, IndexError, TypeError, ValueError, RuntimeError):
            error = torch.tensor(torch.inf)
    if error < _TOLERANCE:
        return True
    model.set_attn_implementation(original)
    return False


def _depends_on_length(config: Any) -> bool:
    kinds = getattr(config, "layer_types", None)
    windowed = {*kinds} != {"full_attention"} if kinds else bool(getattr(config, "sliding_window", None))
    positions = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    return windowed or positions in ("dynamic", "longrope")


def _through_shared_prefix(model: Any) -> torch.Tensor:
    """The probe's last logits, with its start shared, its middle read, and its last token written."""
    half, last = len(_PROBE) // 2, len(_PROBE) - 1
    shared = Reading([])
    forward(model, [_PROBE[:half]], [list(range(half))], shared)
    reading = Reading(shared.layers)
    forward(model, [_PROBE[half:last]], [list(range(half, last))], reading)
    writing = Writing(shared.layers, [last - half], model.device)
    writing.fill(0, reading.after(half))
    return forward(model, [_PROBE[last:]], [[last]], writing)[0, -1]
