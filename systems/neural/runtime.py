"""Seeding, mixed precision, and telling a full device from other errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import transformers

from ...core.digest import seed_from
from ...core.libraries import disable_hub_kernels
from ..base import Context

_MPS_IS_FULL = ("MPS backend out of memory", "Invalid buffer size")
"""How the errors of its allocator start. They are plain `RuntimeError`s."""


def prepare() -> None:
    """Make torch repeat itself where it can, bound its memory, and leave standard error to our own progress bars."""
    disable_hub_kernels()
    # In bf16 a CPU keeps a kernel for each of its last 1,024 shapes. They take gigabytes, and few are used again.
    for cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    torch.use_deterministic_algorithms(True, warn_only=True)  # training is stricter: see `determinism`
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def is_out_of_memory(error: RuntimeError) -> bool:
    """Whether the error says that the device is full."""
    return isinstance(error, torch.OutOfMemoryError) or str(error).startswith(_MPS_IS_FULL)


def derived_seed(context: Context, *purpose: object) -> int:
    """A seed for one purpose, so that a stage's result does not depend on what ran before it."""
    return seed_from(context.seed, *purpose)


def reseed(context: Context, *purpose: object) -> None:
    torch.manual_seed(derived_seed(context, *purpose))


def autocast(context: Context) -> torch.autocast:
    kind = torch.device(context.hardware.device).type
    return torch.autocast(kind, torch.bfloat16, enabled=context.hardware.precision == "bf16")


def full_precision(like: torch.Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, enabled=False)


@contextmanager
def inference(context: Context) -> Iterator[None]:
    with torch.no_grad(), autocast(context):
        yield
