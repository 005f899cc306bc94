"""The libraries and hardware that a run is made with, for its record."""

import os
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from ...core.libraries import has_library, own_version

_LIBRARIES = (
    *("torch", "transformers", "torch-geometric", "faiss-cpu", "faiss-gpu"),
    *("numpy", "sacrebleu", "rouge-score", "thefuzz", "sentence-transformers", "boto3", "openai"),
)


@cache
def libraries() -> dict[str, str]:
    versions = {"python": platform.python_version(), "crsbench": own_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def hardware(device: str | None) -> dict[str, Any]:
    """`device` is None for a system that does not use torch."""
    facts = {"system": platform.system(), "machine": platform.machine(), "cores": os.cpu_count()}
    if device is None or not has_library("torch"):
        return facts
    import torch

    facts |= {
        "device": device,
        "cpu": torch.cpu.get_capabilities().get("cpu_name"),
        "threads": torch.get_num_threads(),
    }
    if device.startswith("cuda"):
        facts["gpu"] = torch.cuda.get_device_name(device)
    return facts
