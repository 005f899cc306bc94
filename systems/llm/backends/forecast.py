"""What a local model will cost before it is loaded: its download, and its time on this machine."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import disable_progress_bars
from torch import nn
from transformers import AutoConfig, AutoModelForCausalLM

from ...hardware import Hardware
from ...neural.hub import pinned, revision
from .chat_model import TYPES
from .int8 import Int8Linear, activation_type, rounded_weights

_WEIGHTS = "model*.safetensors"
_WIDTH, _HEIGHT = 4096, 8192
_READ_AT_ONCE = 256
_OVERHEAD = 1.6
"""A model's time over that of its linear layers, with attention to a few thousand tokens. It is only a rough guide."""


class Speed(NamedTuple):
    """The seconds that it takes to read a token, and to write one."""

    reading: float
    writing: float


def bytes_to_download(model: str) -> int:
    """The size of the weights that are not on this machine yet."""
    if Path(model).expanduser().is_dir():
        return 0
    try:
        with disable_progress_bars():
            files = snapshot_download(model, revision=revision(model), allow_patterns=_WEIGHTS, dry_run=True)
    except OSError:  # offline: either the weights are here, or loading says what is wrong
        return 0
    return sum(file.file_size or 0 for file in files if file.will_download)


def speed(model: str, hardware: Hardware, batch: int) -> Speed:
    """An estimate from the model's size, and the time that one large layer takes here."""
    with torch.device("meta"):
        shell: Any = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(**pinned(model)))
    layers = _OVERHEAD * shell.num_parameters(exclude_embeddings=True) / (_WIDTH * _HEIGHT)
    kind = activation_type() if hardware.llm_precision == "int8" else TYPES[hardware.llm_precision]
    with torch.random.fork_rng(devices=[]), torch.inference_mode():
        linear = nn.Linear(_WIDTH, _HEIGHT, bias=False).to(hardware.device, kind)
        layer = Int8Linear(*rounded_weights(linear)) if hardware.llm_precision == "int8" else linear
        rows = (torch.ones(size, _WIDTH, dtype=kind, device=hardware.device) for size in (_READ_AT_ONCE, batch))
        return Speed(*(layers * _seconds(layer, inputs) / len(inputs) for inputs in rows))


def _seconds(layer: nn.Module, inputs: torch.Tensor) -> float:
    """The least of a few tries, since the first is slower."""
    taken = []
    for _ in range(3):
        started = time.perf_counter()
        layer(inputs).sum().item()  # waits for a GPU
        taken.append(time.perf_counter() - started)
    return min(taken)
