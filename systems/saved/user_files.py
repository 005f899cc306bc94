"""The user's own files that a system needs: a plug-in's code, edited prompts, a local model. They are copied in."""

import re
import shutil
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.plugins.watching import Watch
from ...core.secrecy.hiding import secrets_in
from ..registry import SAVED

FOLDER = "{folder}"
"""Stands for the saved folder in the settings, wherever that is."""
_FILES = "files"
_PART = re.compile(r"(?<![^\[,+=\s])(?:hf:|saved:)?(?P<path>[^\[\],+=\s][^\[\],+=]*?)(?::\w+)?(?=\s*(?:[\[\],+]|$))")
"""A name inside a setting such as `mine.py:Mine + hybrid [encoder=models/small]`."""
_WHOLE = re.compile(r"(?:hf:|saved:)?(?P<path>.+?)(?:(?<=\.py):\w+(?::.*)?)?")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05][\x95(\]}cX\x8a\x8c)KN]")
_PICKLE_ENDINGS = (".pkl", ".pickle", ".joblib")
_NUMPY_OBJECTS = re.compile(rb"\x93NUMPY.*'\|O'", re.DOTALL)
_HEADER_BYTES = 256


def with_folder(value: Any, folder: Path) -> Any:
    """A copy of saved settings, with the paths that their files have now."""
    return _with_texts(value, lambda text: text.replace(f"{FOLDER}/{_FILES}/", f"{folder}/{_FILES}/"))


class UserFiles:
    """Copies the files that settings name into a saved folder."""

    def __init__(
        self, folder: Path, watches: Collection[Watch], used: Collection[str], private: Collection[Path]
    ) -> None:
        """Take what the system has been seen to use, since a setting may be a folder's name by chance.

        Args:
            folder: The saved folder.
            watches: Those of the plug-ins that have run.
            used: The names of the local models and of the folders of prompts.
            private: The folders that datasets were read from.
        """
        self._folder, self._watches, self._used = folder, [watch for watch in watches if watch.is_loaded], used
        self._of_plugins = {Path(name).resolve() for watch in self._watches for name in watch.ledger.inputs}
        self._of_plugins |= {file.resolve() for watch in self._watches for file in watch.code}
        self._private = [path.resolve() for path in private]
        self._copies: dict[Path, str] = {}
        self.copied: list[Path] = []

    def moved(self, value: Any) -> Any:
        """Settings in which each path leads into the saved folder. What the paths name is copied there."""
        return _with_texts(value, self._moved)

    def _moved(self, text: str) -> str:
        def moved(part: re.Match[str]) -> str:
            if not self._is_a_path(part):
                return part[0]
            before, after = text[part.start() : part.start("path")], text[part.end("path") : part.end()]
            return f"{before}{FOLDER}/{self._copy(Path(part['path']).expanduser().resolve())}{after}"

        whole = _WHOLE.fullmatch(text)
        return moved(whole) if whole and self._is_a_path(whole) else _PART.sub(moved, text)

    def _is_a_path(self, name: re.Match[str]) -> bool:
        try:
            path = Path(name["path"]).expanduser().resolve(strict=True)
        except (OSError, ValueError, RuntimeError):  # it is missing, is too long for a path, or has a NUL or a stray ~
            return False
        if name[0].startswith(SAVED) or name["path"] in self._used:
            return True
        return path in self._of_plugins and not self._folder.is_relative_to(path)

    def _copy(self, path: Path) -> str:
        """Copy a file or a folder, and return its place. A plug-in's file brings what it imports and reads."""
        if path not in self._copies:
            place = f"{_FILES}/{len(self._copies) + 1}"
            self._copies[path] = f"{place}/{path.name}"
            for file in self._needed_with(path):
                copy_file(file, self._folder / place / file.relative_to(path.parent))
                self.copied.append(file)
        return self._copies[path]

    def _needed_with(self, path: Path) -> Iterable[Path]:
        if path.is_dir():
            # A model's folder may have its weights a second time as a pickle, which crsbench never loads.
            files = [file for file in sorted(path.rglob("*")) if file.is_file() and not is_pickle(file)]
            return [file for file in files if not self._is_private(file, path)]
        watches = [watch for watch in self._watches if path in watch.code]
        code = {file for watch in watches for file in watch.code}
        read = {Path(name) for watch in watches for name in watch.ledger.inputs}
        beside = {file for file in {path, *code, *read} if file.is_relative_to(path.parent) and file.is_file()}
        return sorted(file for file in beside if file in code or not self._is_private(file, path.parent))

    def _is_private(self, file: Path, top: Path) -> bool:
        """Whether it is hidden, is named as a secret would be, or belongs to a dataset."""
        if any(part.startswith(".") or part == "__pycache__" for part in file.relative_to(top).parts):
            return True
        return bool(secrets_in("text", file.stem)) or file.parent in self._private or self._folder in file.parents


def copy_file(source: Path, target: Path) -> None:
    """Copy a file into a saved folder. Raises `InputError` for a pickle."""
    if is_pickle(source):
        raise InputError(
            f"{source} is a pickle, and loading one can run any code. "
            "Store tensors with safetensors, and other values as JSON."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def is_pickle(path: Path) -> bool:
    """Whether the file is a pickle or holds one, as those of `torch.save` and NumPy's arrays of objects do."""
    if path.suffix == ".safetensors":
        return False
    return path.suffix in _PICKLE_ENDINGS or any(
        _PICKLE_START.match(start) or _NUMPY_OBJECTS.match(start) for start in _starts(path)
    )


def _starts(path: Path) -> Iterator[bytes]:
    """The first bytes of the file and, if it is a zip archive, of each member that could be a pickle."""
    with path.open("rb") as file:
        yield file.read(_HEADER_BYTES)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                with archive.open(name) as member:
                    yield member.read(_HEADER_BYTES)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_texts(part, change) for part in value]
    return change(value) if isinstance(value, str) else value
