"""Fingerprints of files by their content. A large file is read only once for as long as it is untouched."""

import time
from contextlib import suppress
from pathlib import Path

from ..digest import digest, file_sha256
from ..locations import cache_folder
from ..writing import replace_file

MISSING = "missing"
_LARGE_BYTES = 2**20
_CLOCK_SECONDS = 2
"""The coarsest step of a file system's clock. Two edits within it may leave the same times."""

Stamp = tuple[int, ...]


def stamp(path: Path) -> Stamp:
    """What any write changes, even one that keeps the size and sets the time back. It is empty for a missing file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def fingerprint(path: Path) -> str:
    """A digest of a file's content, or `MISSING` if it cannot be read."""
    try:
        status = path.stat()
        if status.st_size < _LARGE_BYTES or time.time() - status.st_ctime < _CLOCK_SECONDS:
            return digest(file_sha256(path))
        kept = cache_folder() / "fingerprints" / digest(str(path), stamp(path))
        with suppress(OSError):
            return kept.read_text(encoding="utf-8")
        hashed = digest(file_sha256(path))
    except OSError:
        return MISSING
    with suppress(OSError):  # another user's cache may be read-only
        kept.parent.mkdir(parents=True, exist_ok=True)
        replace_file(kept, hashed.encode())
    return hashed
