"""What is installed. The light install lacks the large libraries."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from .digest import digest, file_sha256
from .errors import InputError

OUR_FOLDERS = [Path(__file__).parents[1] / name for name in ("bench", "systems", "metrics", "datasets", "core")]
_WHOLE_INSTALL = "Run `pip uninstall crsbench-light`, and then `pip install .` in a clone of crsbench."


def has_library(name: str) -> bool:
    return find_spec(name) is not None


def require_library(name: str, needed_by: str) -> None:
    """Raise `InputError` if the library is missing. torch stands for all the libraries of neural models."""
    if not has_library(name):
        remedy = _WHOLE_INSTALL if name == "torch" else f"Run `pip install {name}`."
        raise InputError(f"{needed_by} needs {name}, which is not installed. {remedy}")


def disable_hub_kernels() -> None:
    """Keep transformers from swapping layers for kernels from the hub, in every model that this process loads next.

    Those are code that no run records. They need the network, and some have no backward pass.
    """
    os.environ["USE_HUB_KERNELS"] = "NO"


@cache
def code_fingerprint() -> str:
    """Of crsbench's own source and of Python's version, for a cache that no edit or upgrade may leave stale."""
    paths = (path for folder in OUR_FOLDERS for path in sorted(folder.rglob("*.py")))
    return digest(sys.version, [file_sha256(path) for path in paths])


def own_version() -> str:
    """crsbench's version, from whichever of its two distributions is installed."""
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("crsbench")
    except PackageNotFoundError:
        return version("crsbench-light")
