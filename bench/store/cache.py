"""`cache`: what the cache holds, and pruning it. Downloads and stored runs are never removed."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ...core.locations import cache_folder
from ...core.reuse import REPLIES
from ...core.stages import StageCache

DAYS = 30


class _Cached(NamedTuple):
    used: float
    kind: str
    path: Path
    size: int


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def _entries() -> Iterator[_Cached]:
    """A stage is a folder named by its key. Small ones are files, in folders named by a key's first two digits."""
    root = StageCache().root
    for folder in root.glob("*/*/"):
        paths = folder.iterdir() if len(folder.name) == 2 else [folder]
        for path in paths:
            with suppress(FileNotFoundError):  # another process has just finished or removed it
                yield _Cached(path.stat().st_mtime, folder.parent.name, path, _size(path))


def sizes() -> dict[str, list[int]]:
    """The bytes of each entry, by kind, the largest kind first."""
    kinds: dict[str, list[int]] = {}
    for entry in _entries():
        kinds.setdefault(entry.kind, []).append(entry.size)
    kinds |= {f"downloads: {folder.name}": [_size(folder)] for folder in cache_folder().glob("data/*/")}
    return dict(sorted(kinds.items(), key=lambda pair: -sum(pair[1])))


def prune(days: float | None, gigabytes: float | None, *, replies: bool) -> list[int]:
    """Remove what has not been used for `days`, then the least recently used until `gigabytes` are left.

    LLM replies are removed only with `replies`. Returns the bytes of each entry that was removed.
    """
    days = DAYS if days is None and gigabytes is None else days
    entries = sorted(entry for entry in _entries() if replies or entry.kind != REPLIES)
    left, removed = sum(entry.size for entry in entries), []
    for entry in entries:
        old = days is not None and time.time() - entry.used >= days * 86_400
        if (old or (gigabytes is not None and left > gigabytes * 1e9)) and _remove(entry.path):
            left -= entry.size
            removed.append(entry.size)
    return removed


def _remove(path: Path) -> bool:
    """A stage that is being built is left alone."""
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return True
    try:
        with FileLock(path.with_suffix(".lock"), timeout=0):
            shutil.rmtree(path, ignore_errors=True)
    except Timeout:
        return False
    return True
