"""Writing files, so that a failure names the file and leaves the old content whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def writing_to(place: Path | str) -> Iterator[None]:
    """Add `place` to an `OSError` that names no file, as that of a full disk does not."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(place)
        raise


def replace_file(path: Path, content: bytes) -> None:
    """Write a file in one step: a reader finds either the old content or the new."""
    unfinished = path.with_name(f"{path.name}.{uuid4().hex[:8]}.tmp")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        unfinished.unlink(missing_ok=True)
