"""The earlier runs of a live system. Each new run takes the same folder, so the one before it is set aside."""

import re
from pathlib import Path

from .folder import EARLIER, RunFolder
from .labelled import copy
from .record import Record


def set_aside(folder: RunFolder, record: Record) -> None:
    """Copy the folder's run, with its profile and judgements, to where only `bench history` looks."""
    time = re.sub(r"\D", "", record.started)
    kept = RunFolder(folder.path.parent / EARLIER / f"{time}-{folder.path.name}")
    copy(folder, kept)
    kept.save(record)


def set_aside_under(folder: Path) -> list[RunFolder]:
    """At any depth."""
    return [run for earlier in folder.expanduser().rglob(EARLIER) for run in RunFolder.under(earlier)]
