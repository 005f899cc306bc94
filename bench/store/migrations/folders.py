"""Moves the run folders of formats 1 and 2 to where they are today."""

from contextlib import suppress
from pathlib import Path

from ..folder import RunFolder
from ..labelled import unlabelled_folder
from ..record import Record


def move_labelled(record: Record, out: Path) -> None:
    """A labelled run lay in the folder of the unlabelled one. Move such a run to its own."""
    folder = unlabelled_folder(record, out)
    if (stored := folder.readable_record()) and stored.labelled:
        with suppress(FileNotFoundError):  # another process has just moved it
            folder.path.rename(RunFolder.of(stored, out).path)
