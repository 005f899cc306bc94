"""Loads pretrained Transformers, whole or cut to their first layers."""

from functools import cache
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.pytorch_utils import Conv1D

from ...datasets import InputError
from ..base import Context
from .attention import LEAN, LEAN_MODELS
from .hub import load_whole, missing, pinned, revision


def load_backbone(name: str, layers: int | None, context: Context, *, frozen: bool) -> tuple[Any, Any]:
    """The model without its head, and its tokeniser."""
    try:
        config = AutoConfig.from_pretrained(**pinned(name))
        on_cpu = LEAN if config.model_type in LEAN_MODELS else "eager"
        depth = config.num_hidden_layers
        config.num_hidden_layers = min(layers or depth, depth)
        if config.is_encoder_decoder:
            config.decoder_layers = min(layers or depth, config.decoder_layers)
        if getattr(config, "activation_function", None) == "gelu_new":
            config.activation_function = _gelu_name(context, frozen=frozen)
        tokenizer = _tokenizer(name, revision(name))
        attention = on_cpu if context.hardware.device == "cpu" else "sdpa"
        model = load_whole(AutoModel, name, config=config, dtype=torch.float32, attn_implementation=attention)
    except (OSError, ValueError) as error:
        raise missing(name, error) from error
    if layers and layers > depth:
        raise InputError(f"{name} has {depth} layers, fewer than the {layers} asked for.")
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    if frozen:
        _freeze(model, context)
    return model, tokenizer


def require_positions(model: Any, tokens: int) -> None:
    limit = model.config.max_position_embeddings
    if tokens > limit:
        raise InputError(f"{model.name_or_path} reads {limit} tokens, not {tokens}. Lower the token settings.")


def set_dropout(model: nn.Module, rate: float) -> None:
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate


def _gelu_name(context: Context, *, frozen: bool) -> str:
    """The name of the activation that stands for GPT-2's, which approximates GELU with tanh.

    The same formula in one kernel is the rule. In bf16 a CPU computes the exact GELU several times as fast, and the
    two differ by at most 0.0005, which is less than bf16's rounding does to the model's states.
    """
    in_bf16_on_cpu = (context.hardware.device, context.hardware.precision) == ("cpu", "bf16")
    return "gelu" if frozen and in_bf16_on_cpu else "gelu_pytorch_tanh"


@cache
def _tokenizer(name: str, version: str) -> Any:
    """The model's tokeniser. All stages share it, so none may change it."""
    return AutoTokenizer.from_pretrained(**pinned(name))


def _freeze(model: nn.Module, context: Context) -> None:
    model.requires_grad_(False)
    set_dropout(model, 0.0)
    for module in model.modules():
        if isinstance(module, nn.Linear | Conv1D) and context.hardware.precision == "bf16":
            module.to(torch.bfloat16)  # once, where autocast would do it at every step
    # The other weights keep the file mapped, fp32 matrices and all. Copy them out if they are the smaller part.
    others = [weight for weight in model.parameters() if weight.dtype == torch.float32]
    if 2 * sum(map(torch.numel, others)) < sum(map(torch.numel, model.parameters())):
        for weight in others:
            weight.data = weight.data.clone()
