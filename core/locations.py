"""Where downloads and cached stages are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`BENCH_CACHE`, or else the platform's cache folder for the user."""
    chosen = os.environ.get("BENCH_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("crsbench")


def data_folder(given: str | Path | None) -> Path | None:
    """Where the user keeps the built-in datasets' files: `given`, or else `BENCH_DATA`."""
    chosen = given or os.environ.get("BENCH_DATA")
    return Path(chosen).expanduser() if chosen else None
