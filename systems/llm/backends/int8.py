"""Linear layers that multiply 8-bit integers, which an x86 processor does about twice as fast as fp32.

A language model's activations have a few very large channels, and rounding to their scale would wipe out the rest. So
inputs and weights are both turned by a Hadamard matrix first. That leaves their product as it is, and spreads each
large value over a block of channels (Ashkboos et al. 2024, QuaRot). Each token has a scale of its own, so the other
prompts of a batch do not change how it is rounded.
"""

import warnings
from collections.abc import Callable

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_BLOCK = 64
_LARGEST_INPUT, _ZERO = 127, 128
_LARGEST_WEIGHT = 63
"""Seven bits. A processor without VNNI adds pairs of products in 16 bits, which eight would overflow."""

Product = Callable[[Tensor], Tensor]
"""Multiplies rounded inputs [N, d] by a layer's weights."""


def fbgemm_product(weights: Tensor, scales: Tensor) -> Product:
    """FBGEMM's product with int8 `weights` [outputs, d], with a scale for each output."""
    zeros = torch.zeros(len(weights), dtype=torch.long)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "torch.quantize_per_tensor")  # deprecated, but FBGEMM takes nothing else
        whole = torch._make_per_channel_quantized_tensor(weights, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(whole, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda rounded: multiply(rounded, 1.0, _ZERO, packed)


def onednn_product(weights: Tensor, scales: Tensor) -> Product:
    """The same numbers as FBGEMM's. With AMX it is twice as fast, and without it a single token is far slower."""
    zeros = torch.zeros(len(weights), dtype=torch.long)
    packed = torch.ops.onednn.qlinear_prepack(weights, None)
    multiply = torch.ops.onednn.qlinear_pointwise
    # No bias, no rounding and no activation.
    plain_output: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")
    return lambda rounded: multiply(rounded.to(torch.int8), 1.0, 0, packed, scales, zeros, *plain_output)


class Int8Linear(nn.Module):
    """An 8-bit copy of a `linear` layer, whose outputs it approximates."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._rotation = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / _BLOCK**0.5
        weights, scales = self._rounded(linear.weight.detach().float(), _LARGEST_WEIGHT)
        product = onednn_product if torch.cpu.get_capabilities().get("amx_int8") else fbgemm_product
        self._multiply = product(weights.to(torch.int8), scales[:, 0])
        self._bias = None if linear.bias is None else linear.bias.detach().float()

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scales = self._rounded(inputs.reshape(-1, inputs.shape[-1]), _LARGEST_INPUT)
        outputs = self._multiply(rounded)
        outputs *= scales
        if self._bias is not None:
            outputs += self._bias
        return outputs.view(*inputs.shape[:-1], -1)

    def _rounded(self, rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
        """The turned rows [N, d] as whole numbers from -`largest` to `largest`, and each row's scale [N, 1]."""
        turned = (rows.reshape(-1, _BLOCK) @ self._rotation).view(rows.shape)
        scales = (
            torch.maximum(turned.amax(-1, keepdim=True), -turned.amin(-1, keepdim=True)).clamp_(min=1e-12) / largest
        )
        return turned.div_(scales).round_(), scales


def quantise(model: nn.Module, output_layer: nn.Module) -> None:
    """Put an `Int8Linear` in the place of each linear layer but `output_layer`, and hold the other weights in fp32."""
    for parent in [module for module in model.modules() if not isinstance(module, nn.Linear)]:
        for name, layer in list(parent.named_children()):
            if type(layer) is nn.Linear and layer is not output_layer and layer.in_features % _BLOCK == 0:
                setattr(parent, name, Int8Linear(layer))
    model.float()
