"""The list of what a saved folder holds, and the check that it is whole. docs/formats.md describes the format."""

import re
import zipfile
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, Field

from ...core.digest import digest, file_sha256
from ...core.errors import InputError
from ...core.reading import File
from ...core.versioned import read_versioned

FORMAT_VERSION = 1
MANIFEST, CHECKSUMS = "model.json", "SHA256SUMS"
_CHECKSUM_LINE = re.compile(r"([0-9a-f]{64})  (.+)")
_GIT_ATTRIBUTES, _KEEP_LINE_ENDINGS = ".gitattributes", b"* -text\n"
"""That file has no checksum, since copying often leaves hidden files out, and Git LFS adds to it."""
_LFS_POINTER = b"version https://git-lfs"
_FILE_BROWSERS_OWN = re.compile(r"\.DS_Store|\._.+|Thumbs\.db|desktop\.ini")

SavedTask = Literal["recommend", "respond", "extract"]


class SavedStage(BaseModel):
    name: str
    version: int
    key: str
    """Its key in the cache of the machine that saved it."""
    folder: str


class SavedData(BaseModel):
    """The files with one task's `TrainingData`."""

    fingerprint: str
    """Of the whole data, with the text that the files may lack."""
    train: str
    valid: str
    word_graph: str | None = None


class TaskEntry(BaseModel):
    """The system as it was fitted for one task."""

    settings: dict[str, Any]
    hidden: list[str] = []
    """The dotted keys of the settings that had a secret, and that must be given again."""
    data: SavedData
    stages: list[SavedStage] = []
    """In the order in which `fit` first asks for them."""
    learned: str | None = None
    """The file with what `fit` got from `StageCache.learned`."""
    notes: list[str] = []


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    crsbench: str
    name: str
    system: str
    system_version: int
    dataset: str
    seed: int
    precision: str | None = None
    """What it was trained in, if its predictions depend on that."""
    has_code: bool
    holds_training_text: bool
    revisions: dict[str, str] = {}
    """The commit of each pretrained model on the hub."""
    tasks: dict[SavedTask, TaskEntry] = Field(min_length=1)


class SavedFolder:
    """A folder that `bench save` wrote. Opening it checks every file, and raises `InputError` for any fault."""

    def __init__(self, path: Path) -> None:
        self.name, self.path = str(path), path.expanduser().resolve()
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{path} is no saved system: it has no {MANIFEST}. {_what_to_open(path)}")
        self.manifest = read_versioned(File.read(self.path / MANIFEST), Manifest, FORMAT_VERSION)
        self._checksums = self._read_checksums()
        for name, expected in self._checksums.items():
            if not (self.path / name).is_file():
                raise self.damaged(f"{name} is missing")
            if file_sha256(self.path / name) != expected:
                raise self._changed(name)

    @cached_property
    def fingerprint(self) -> str:
        """A text that changes whenever one of its files does."""
        return digest(self._checksums)

    def file(self, name: str) -> File:
        if name not in self._checksums:
            raise self.damaged(f"{CHECKSUMS} does not list {name}")
        return File.read(self.path / name)

    def subfolder(self, name: str) -> Path:
        if not _stays_inside(name):
            raise self.damaged(f"{name} is outside it")
        return self.path / name

    def damaged(self, cause: str, remedy: str = "Copy it again, or save it again.") -> InputError:
        return InputError(f"The saved system {self.name} is damaged: {cause}. {remedy}")

    def _changed(self, name: str) -> InputError:
        with (self.path / name).open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                return self.damaged(f"{name} is only a pointer of Git LFS", "Run `git lfs pull`.")
        if b"\r\n" in (self.path / CHECKSUMS).read_bytes():
            remedy = f"Copy it again as it is. For git, keep its {_GIT_ATTRIBUTES}, which has `* -text`."
            return self.damaged(f"its line endings were changed, as in {name}", remedy)
        return self.damaged(f"{name} has changed since it was saved")

    def _read_checksums(self) -> dict[str, str]:
        if not (self.path / CHECKSUMS).is_file():
            raise self.damaged(f"{CHECKSUMS} is missing")
        checksums = {}
        for line in (self.path / CHECKSUMS).read_text("utf-8", errors="replace").splitlines():
            parts = _CHECKSUM_LINE.fullmatch(line)
            if not parts or not _stays_inside(parts[2]):
                raise self.damaged(f"{CHECKSUMS} cannot be read")
            checksums[parts[2]] = parts[1]
        if MANIFEST not in checksums:  # it is the last line, so a list that was cut short lacks it
            raise self.damaged(f"{CHECKSUMS} is incomplete")
        return checksums


def seal(folder: Path, manifest: Manifest) -> None:
    """Write the manifest, and then the checksums of all files in the folder."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    (folder / MANIFEST).write_bytes(f"{manifest.model_dump_json(indent=2)}\n".encode())
    (folder / _GIT_ATTRIBUTES).write_bytes(_KEEP_LINE_ENDINGS)
    names = [*(name for name in names if name not in (MANIFEST, CHECKSUMS, _GIT_ATTRIBUTES)), MANIFEST]
    (folder / CHECKSUMS).write_bytes("".join(f"{file_sha256(folder / name)}  {name}\n" for name in names).encode())


def foreign_file(folder: Path) -> str | None:
    """The name of a file in the folder that neither `bench save`, Python nor a file browser has put there."""
    lines = (folder / CHECKSUMS).read_text("utf-8", errors="replace") if (folder / CHECKSUMS).is_file() else ""
    saved = {line.partition("  ")[2] for line in lines.splitlines()} | ({CHECKSUMS, MANIFEST} if lines else set())
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_dir() or name in saved or "__pycache__" in path.parts or _FILE_BROWSERS_OWN.fullmatch(path.name):
            continue
        if name != _GIT_ATTRIBUTES or path.read_bytes() != _KEEP_LINE_ENDINGS:
            return name
    return None


def _what_to_open(path: Path) -> str:
    """Advice for a path that is no saved folder."""
    path = path.expanduser()
    if path.is_file() and zipfile.is_zipfile(path):
        return "Unpack it first."
    near = [path] if path.name == MANIFEST and path.is_file() else sorted(path.glob(f"*/{MANIFEST}"))
    return f"Did you mean {near[0].parent}?" if near else "Make one with `bench save`."


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts and "\\" not in name and not Path(name).drive
