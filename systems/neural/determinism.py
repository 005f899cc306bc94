"""Gradients from deterministic algorithms alone, so that a seed repeats on a GPU too."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

T = TypeVar("T")

_REFUSAL = re.compile(r"(.+?) does not have a deterministic implementation")


def strictly(step: Callable[[], T], device: str) -> tuple[T, str | None]:
    """The result of `step`, and the name of an operation in it that has no deterministic form, if there is one.

    Attention's backward pass on CUDA is deterministic only in torch's strict mode. That mode refuses such an
    operation, and `step` is then called again without it. MPS is never strict, since it lacks deterministic forms
    of operations that most models need, such as `scatter_add`.
    """
    if device == "mps":
        return step(), None
    try:
        with _strict_mode():
            return step(), None
    except RuntimeError as error:
        refusal = _REFUSAL.match(str(error))
        if refusal is None:
            raise
    return step(), refusal[1]


@contextmanager
def _strict_mode() -> Iterator[None]:
    """The mode is the whole process's, so it is put back for the code of other systems."""
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("error")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)
