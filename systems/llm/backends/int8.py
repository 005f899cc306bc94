"""Linear layers that multiply 8-bit integers, which an x86 processor does faster than its quickest floats.

A language model's activations have a few very large channels, and rounding to their scale would wipe out the rest. So
inputs and weights are both turned by a Hadamard matrix first. That leaves their product as it is, and spreads each
large value over a block of channels (Ashkboos et al. 2024, QuaRot). Each token has a scale of its own, so the other
prompts of a batch do not change how it is rounded.

    Processor                                Products  Weights                           Attention and other layers
    AVX-512 VNNI and bf16 (Zen 4, Sapphire   oneDNN    8 bits                            bf16
      Rapids)
    AVX-512 VNNI alone (Ice Lake)            oneDNN    8 bits                            fp32
    any other (Zen 3)                        FBGEMM    7 bits; fp32 in the output layer  fp32
"""

import warnings
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModelForCausalLM

from ....core.stages import Stage, StageCache
from ...hardware import has_bf16, has_vnni
from ...neural.hub import load_whole, revision

_BLOCK = 64
_ROTATION = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / _BLOCK**0.5
_LARGEST_INPUT, _ZERO = 126, 128
"""Inputs are multiplied as unsigned bytes around `_ZERO`. In bf16 a quotient can come out one above the largest."""
_FEWEST_ROWS = 4
"""oneDNN multiplies this many rows sooner than one or two."""
_ROUNDED_AT_ONCE = 256
"""Rows of weights, which then stay in the processor's cache."""
_SAME_INPUT = ("k_proj", "v_proj", "up_proj")
"""transformers' names for the layers that read what the layer before them has read."""

Product = Callable[[Tensor], Tensor]


def load_int8(name: str, stages: StageCache) -> Any:
    """The chat model, with `Int8Linear`s for its linear layers. Their weights are rounded once, and then cached.

    The stage is `int8-weights`. Another revision of the model, or `--fresh`, rounds them again.

    transformers only maps the model's files, so the weights that are replaced are never read into memory.
    """
    load = partial(load_whole, AutoModelForCausalLM, name, dtype="auto")

    def store(folder: Path) -> None:
        for path, linear in _linear_layers(load()).items():
            weights, scales = rounded_weights(linear)
            save_file({"weights": weights, "scales": scales}, folder / f"{path}.safetensors")

    stage = Stage("int8-weights", 1, {"revision": revision(name), "largest": _largest_weight()})
    folder, model = stages.get(stage, store), load()
    for path, linear in _linear_layers(model).items():
        stored = load_file(folder / f"{path}.safetensors")
        layer = Int8Linear(stored["weights"], stored["scales"], linear.bias, same_input=path.endswith(_SAME_INPUT))
        model.set_submodule(path, layer)
    for weight in model.parameters():  # not the buffers, since the frequencies of positions need fp32
        weight.data = weight.data.to(activation_type())
    return model


class Int8Linear(nn.Module):
    """An 8-bit copy of a linear layer, made from its `rounded_weights`. Its inputs are of `activation_type`."""

    def __init__(self, weights: Tensor, scales: Tensor, bias: Tensor | None = None, same_input: bool = False) -> None:
        super().__init__()
        scales = scales.clone()  # or else the whole of their file stays in memory
        self._multiply = onednn_product(weights, scales) if _uses_vnni() else fbgemm_product(weights, scales)
        self.bias, self._same_input = bias, same_input

    def forward(self, inputs: Tensor) -> Tensor:
        if not self._same_input:
            _rounded_inputs.cache_clear()  # the tensor may have been changed in place
        rounded, scales = _rounded_inputs(inputs)
        outputs = self._multiply(rounded)[: len(scales)].mul_(scales)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)


def rounded_weights(linear: nn.Linear) -> tuple[Tensor, Tensor]:
    """The turned weights [outputs, d] in int8, and their scales [outputs]."""
    weights, scales = torch.empty_like(linear.weight, dtype=torch.int8), torch.empty(linear.out_features, 1)
    for start in range(0, len(weights), _ROUNDED_AT_ONCE):
        rows = slice(start, start + _ROUNDED_AT_ONCE)
        weights[rows], scales[rows] = _rounded(linear.weight.detach()[rows].float(), _largest_weight())
    return weights, scales[:, 0]


def activation_type() -> torch.dtype:
    """What attention, the rotation and all other layers compute in."""
    return torch.bfloat16 if _uses_vnni() and has_bf16("cpu") else torch.float32


def onednn_product(weights: Tensor, scales: Tensor, kind: torch.dtype | None = None) -> Product:
    """Multiplies unsigned bytes [N, d]. It packs the weights once, where `torch._int_mm` does so at every call."""
    packed, zero = torch.ops.onednn.qlinear_prepack(weights, None), torch.zeros(1, dtype=torch.long)
    multiply = torch.ops.onednn.qlinear_pointwise
    # No bias, no rounding and no activation.
    plain_output: tuple[object, ...] = (None, 1.0, 0, kind or activation_type(), "none", [], "")
    return lambda rounded: multiply(rounded, 1.0, _ZERO, packed, scales, zero, *plain_output)


def fbgemm_product(weights: Tensor, scales: Tensor) -> Product:
    """Multiplies whole numbers [N, d] in fp32. Without VNNI, oneDNN takes five times as long for one token."""
    zeros = torch.zeros(len(weights), dtype=torch.long)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "torch.quantize_per_tensor")  # deprecated, but FBGEMM takes nothing else
        whole = torch._make_per_channel_quantized_tensor(weights, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(whole, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda rounded: multiply(rounded, 1.0, _ZERO, packed)


@cache
def _uses_vnni() -> bool:
    """Whether oneDNN adds the largest products without overflow. `ONEDNN_MAX_CPU_ISA` can keep it from VNNI."""
    if not has_vnni():
        return False
    largest = torch.full((_BLOCK, _BLOCK), 127, dtype=torch.int8)
    sums = onednn_product(largest, torch.ones(_BLOCK), torch.float32)(largest.view(torch.uint8) + _ZERO)
    return bool((sums == _BLOCK * 127**2).all())


def _largest_weight() -> int:
    """Without VNNI, pairs of products are added in 16 bits, which weights of more than seven would overflow."""
    return 127 if _uses_vnni() else 63


def _linear_layers(model: Any) -> dict[str, nn.Linear]:
    """Those that are rounded, by path. Seven bits are too few for the output layer, where they change many tokens."""
    exact = None if _uses_vnni() else model.get_output_embeddings()
    modules = ((path, layer) for path, layer in model.named_modules() if layer is not exact)
    return {path: layer for path, layer in modules if type(layer) is nn.Linear and layer.in_features % _BLOCK == 0}


@lru_cache(maxsize=1)
def _rounded_inputs(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """As `_rounded`, in the form that the product takes. The cache knows a tensor by its identity."""
    rounded, scales = _rounded(inputs, _LARGEST_INPUT)
    if _uses_vnni():
        rounded = rounded.to(torch.int8).view(torch.uint8).add_(_ZERO)  # far quicker than from floats to unsigned
        if len(rounded) < _FEWEST_ROWS:
            rounded = F.pad(rounded, (0, 0, 0, _FEWEST_ROWS - len(rounded)))
    return rounded, scales


def _rounded(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """The turned rows [N, d] as whole numbers from -`largest` to `largest`, and each row's scale [N, 1]."""
    turned = (rows.reshape(-1, _BLOCK) @ _ROTATION.to(rows.dtype)).view(-1, rows.shape[-1])
    scales = turned.abs().amax(-1, keepdim=True).clamp_(min=1e-12) / largest
    return turned.div_(scales).round_(), scales
