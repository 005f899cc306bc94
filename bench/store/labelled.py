"""The runs that differ in nothing but their labels. Each is a row of its own, and none is made twice."""

import glob
import shutil
from pathlib import Path

from .folder import Run, RunFolder
from .record import Record


def twins(record: Record, out: Path) -> list[Run]:
    """The complete runs that are `record`'s under any label, the latest first."""
    plain = unlabelled_folder(record, out).path
    folders = map(RunFolder, plain.parent.glob(f"{glob.escape(plain.name)}*"))
    records = ((folder, folder.readable_record()) for folder in folders)
    runs = [Run(folder, twin) for folder, twin in records if twin and twin.status == "complete"]
    return sorted(runs, key=lambda run: run.record.requested, reverse=True)


def copy(source: RunFolder, target: RunFolder) -> None:
    """All of a run but its record, without which the copy counts as unfinished. The source may be read-only."""
    target.path.mkdir(parents=True, exist_ok=True)
    for file in source.path.iterdir():
        if file.is_file() and file.name not in (".lock", "run.json", "stage.json"):
            shutil.copyfile(file, target.path / file.name)


def unlabelled_folder(record: Record, out: Path) -> RunFolder:
    """Where the run would be if it had no label."""
    return RunFolder.of(record.model_copy(update={"labelled": False}), out)
