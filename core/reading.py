"""A file's bytes, read as text or JSON, with errors that give the file, line and field."""

import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from .errors import InputError, invalid

T = TypeVar("T")

MAX_BYTES = 2**30
_GZIP = b"\x1f\x8b"


class File(NamedTuple):
    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path, limit: int = MAX_BYTES) -> "File":
        path = path.expanduser()
        try:
            size = path.stat().st_size
            with path.open("rb") as file:
                if size > limit or len(content := file.read(size or limit + 1)) > limit:  # a pipe has no size
                    raise too_large(str(path), limit)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        return cls(str(path), content)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def unpacked(self) -> "File":
        """What a gzip file holds. Any other file is returned as it is."""
        if not self.content.startswith(_GZIP):
            return self
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(self.content)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.name} is a damaged or incomplete gzip file ({error}).") from error
        if len(content) > MAX_BYTES:
            raise too_large(f"{self.name}, unpacked,")
        return File(self.name, content)

    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.content.count(b"\n", 0, error.start) + 1
            raise InputError(f"{self.name}, line {line}, is not UTF-8 text. Save it as UTF-8.") from error

    def lines(self) -> list[str]:
        """The text's lines, each with its ending as `\\n`."""
        return io.StringIO(self.text(), newline=None).readlines()

    def filled_lines(self) -> Iterator[tuple[str, str]]:
        """The place and the text of each line that is not blank."""
        for number, line in enumerate(self.lines(), start=1):
            if line.strip():
                yield f"{self.name}, line {number}", line

    def member(self, name: str) -> "File":
        """One file of this zip archive."""
        try:
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                if archive.getinfo(name).file_size > MAX_BYTES:
                    raise too_large(f"{self.name}/{name}")
                return File(f"{self.name}/{name}", archive.read(name))
        except (zipfile.BadZipFile, zlib.error, KeyError) as error:
            raise InputError(f"Cannot read {self.name}: {error}. Delete it to download it again.") from error

    def json(self, shape: type[T]) -> T:
        return _parse(TypeAdapter(shape), self.text(), self.name)

    def json_lines(self, shape: type[T]) -> Iterator[T]:
        """One record for each line that is not blank."""
        adapter = TypeAdapter(shape)
        return (_parse(adapter, line, where) for where, line in self.filled_lines())


def too_large(name: str, limit: int = MAX_BYTES) -> InputError:
    return InputError(f"{name} is larger than the limit of {limit // 2**20:,} MiB.")


def _parse(adapter: TypeAdapter[T], text: str, where: str) -> T:
    try:
        return adapter.validate_json(text)
    except ValidationError as error:
        raise invalid(where, error) from error
