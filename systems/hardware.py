"""Chooses the device and the precision. torch is imported only when one of them is asked for."""

import os
import platform
import re
from functools import cached_property
from importlib.metadata import version

import psutil

from ..core.errors import InputError, unknown
from ..core.libraries import has_library, require_library
from ..core.stages import Stage, StageCache

_PRECISIONS = ("auto", "bf16", "fp32", "fp16", "int8")
LLM_PRECISIONS = ("fp16", "int8")
"""Precisions for local LLMs only. Nothing can be trained in them."""
_OTHER_BUILDS = "An old GPU or driver needs another build of torch: see 'GPUs and precision' in docs/running.md."
_UNREPEATABLE = "On MPS one seed need not give the same result twice, since some of its kernels are not deterministic."
_CUBLAS_WORKSPACE = ":4096:8"
"""A size with which cuBLAS and cuDNN's recurrent layers repeat their results. It is read once, at their first use."""


class Hardware:
    def __init__(self, device: str = "auto", precision: str = "auto", memory: StageCache | None = None) -> None:
        self.memory = memory
        """Keeps what is made for this machine and belongs to no run."""
        self._device, self._precision = device.lower(), precision.lower()
        self._passed_over: list[str] = []
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self._device):
            raise unknown("device", device, ("auto", "cpu", "cuda", "cuda:N", "mps"))
        if self._precision not in _PRECISIONS:
            raise unknown("precision", precision, _PRECISIONS)

    def require_device(self) -> None:
        """Raise `InputError` now, before any run starts, if the device that was named cannot be used."""
        if self._device != "auto":
            _ = self.device
        if self._precision == "int8" and (self.device != "cpu" or not _has_int8()):
            needs = "--device cpu, an x86 processor, and VNNI or a torch that has quantised tensors"
            raise InputError(f"--precision int8 needs {needs}. Otherwise, use bf16 or fp16.")

    def preferring(self, precision: str) -> "Hardware":
        """The same device, in `precision` unless another was asked for. bf16 gives way to fp32 where it is lacking."""
        if self._precision not in ("auto", *LLM_PRECISIONS):
            return self
        is_lacking = precision == "bf16" and not has_bf16(self.device)
        return Hardware(self._device, "fp32" if is_lacking else precision, self.memory)

    @cached_property
    def device(self) -> str:
        """The device that was asked for, or else the first of CUDA, MPS and CPU on which torch can compute."""
        if self._device == "cpu":
            return "cpu"
        require_library("torch", "A local model")
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", _CUBLAS_WORKSPACE)
        present = _accelerators()
        wanted = [name for name in present if self._device in ("auto", name, name.partition(":")[0])]
        for name in wanted:
            fault = _fault(name)
            if fault is None:
                return name
            self._passed_over.append(f"torch cannot use {name} ({fault}).")
        if self._device == "auto":
            return "cpu"
        if wanted:
            raise InputError(" ".join([*self._passed_over, _OTHER_BUILDS]))
        raise InputError(f"torch finds no device '{self._device}'. Choose from: {', '.join([*present, 'cpu'])}.")

    @property
    def notes(self) -> list[str]:
        """What must be said beside the scores of a run on this hardware."""
        notes = [_UNREPEATABLE] if self.device == "mps" else []
        if self._passed_over:
            notes.insert(0, " ".join([*self._passed_over, f"It ran on {self.device} instead.", _OTHER_BUILDS]))
        return notes

    @cached_property
    def precision(self) -> str:
        """The precision that was asked for, or else bf16 where the hardware has it and fp32 where it would be emulated.

        Finding a finished run needs the precision, and torch takes seconds to import. So the choice is
        remembered until this machine restarts.
        """
        if self._precision != "auto":
            return self._precision
        return self._chosen[0]

    @cached_property
    def llm_precision(self) -> str:
        """A local LLM's precision: as `precision`, but int8 on an x86 processor."""
        return self._chosen[1] if self._precision == "auto" else self._precision

    @cached_property
    def _chosen(self) -> tuple[str, str]:
        """What `auto` means for training, and for LLMs."""
        require_library("torch", "A local model")
        visible = {name: value for name, value in os.environ.items() if name.endswith("_VISIBLE_DEVICES")}
        machine = [platform.node(), round(psutil.boot_time()), version("torch"), visible]
        probe = Stage("precision", 4, {"machine": machine, "device": self._device})
        if self.memory and (known := self.memory.recall(probe)):
            return known[0], known[1]
        training = "bf16" if has_bf16(self.device) else "fp32"
        chosen = training, "int8" if self.device == "cpu" and _has_int8() else training
        if self.memory and not self._passed_over:  # a GPU that is only full may work next time
            self.memory.keep(probe, chosen)
        return chosen


def usable_gpus() -> list[int]:
    """The numbers of the CUDA devices on which torch can compute."""
    gpus = [name for name in _accelerators() if name.startswith("cuda")]
    return [number for number, name in enumerate(gpus) if _fault(name) is None]


def _accelerators() -> list[str]:
    """The GPUs that torch counts, whether or not this build of it can use them."""
    if not has_library("torch"):
        return []
    import torch

    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return [*gpus, "mps"] if torch.backends.mps.is_available() else gpus


def _fault(device: str) -> str | None:
    """Why a small computation fails on the device, or None if it works."""
    import torch

    try:
        ones = torch.ones(2, 2, device=device)
        (ones + ones).sum().item()
    except Exception as error:  # a RuntimeError, an AssertionError or a DeferredCudaCallError, by build and cause
        return str(error).strip().partition("\n")[0].rstrip(".")[:200]
    return None


def _has_int8() -> bool:
    """Without VNNI it takes FBGEMM, whose quantised tensors torch has announced that it will remove."""
    import torch

    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and (has_vnni() or hasattr(torch, "_make_per_channel_quantized_tensor"))


def has_vnni() -> bool:
    """Whether the processor has AVX-512's instructions for 8-bit products, and torch has oneDNN to reach them."""
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_vnni") and torch.backends.mkldnn.is_available())


def has_bf16(device: str) -> bool:
    import torch

    if device.startswith("cuda"):
        with torch.cuda.device(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    # Apple's chips gained bf16 on the CPU and the GPU together, with the M2.
    on_arm = bool(features.get("bf16"))
    if device == "mps":
        return on_arm
    # On Arm CPUs torch reaches the instructions only through oneDNN, which its macOS builds lack.
    in_silicon = on_arm or bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return in_silicon and bool(torch.backends.mkldnn.is_available())
