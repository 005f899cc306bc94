"""Writing files, so that a failure names the file and leaves the old content whole."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

UNFINISHED = ".tmp"
"""The ending of a file that is still being written."""


@contextmanager
def writing_to(place: Path | str) -> Iterator[None]:
    """Add `place` to an `OSError` that names no file, as that of a full disk does not."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(place)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary file to write, which then takes the place of `path`. A reader finds the old or the new."""
    unfinished = path.with_name(f"{path.name}.{uuid4().hex[:8]}{UNFINISHED}")
    try:
        yield unfinished
        unfinished.replace(path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        unfinished.unlink(missing_ok=True)


def give_ordinary_permissions(path: Path) -> None:
    """Let others use the file as far as a new file in its folder would. Some libraries write for the owner alone."""
    sample = path.with_name(f"{uuid4().hex}{UNFINISHED}")
    with suppress(OSError):
        sample.touch()
        if not path.is_symlink():
            path.chmod(stat.S_IMODE(path.stat().st_mode | sample.stat().st_mode))
    sample.unlink(missing_ok=True)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file in one step."""
    with replacing(path) as unfinished:
        unfinished.write_bytes(content)
