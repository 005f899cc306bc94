"""The runs that differ in nothing but their labels. Each is a row of its own, and none is made twice."""

import glob
import shutil
from contextlib import suppress
from pathlib import Path

from .folder import Run, RunFolder
from .record import Record


def twins(record: Record, out: Path) -> list[Run]:
    """The complete runs that are `record`'s under any label, the latest first."""
    plain = _unlabelled(record, out).path
    folders = map(RunFolder, plain.parent.glob(f"{glob.escape(plain.name)}*"))
    found = ((folder, folder.readable_record()) for folder in folders)
    runs = [Run(folder, twin) for folder, twin in found if twin and twin.status == "complete"]
    return sorted(runs, key=lambda run: run.record.requested, reverse=True)


def copy(source: RunFolder, target: RunFolder) -> None:
    """All of a run but its record, without which the copy counts as unfinished."""
    shutil.copytree(source.path, target.path, ignore=shutil.ignore_patterns(".lock", "run.json"), dirs_exist_ok=True)


def move_labelled(record: Record, out: Path) -> None:
    """Up to format 2 a labelled run lay in the folder of the unlabelled one. Move such a run to its own."""
    folder = _unlabelled(record, out)
    if (stored := folder.readable_record()) and stored.labelled:
        with suppress(FileNotFoundError):  # another process has just moved it
            folder.path.rename(RunFolder.of(stored, out).path)


def _unlabelled(record: Record, out: Path) -> RunFolder:
    return RunFolder.of(record.model_copy(update={"labelled": False}), out)
