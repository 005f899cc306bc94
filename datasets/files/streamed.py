"""A user's file that may be larger than memory. CSV, JSON Lines and a JSON list are read a record at a time."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import ijson

from ...core.errors import InputError
from ...core.reading import File
from .user_file import UserFile

START_BYTES = 2**24
"""The part that decides the format. A file that ends within it is read as any other."""
_READ_WHOLE = (b"PK", b"PAR1")
_GZIP = b"\x1f\x8b"
_LIST = re.compile(rb'\s*(?:\{\s*"(\w+)"\s*:\s*)?\[')


class StreamedFile(UserFile):
    def __init__(self, path: Path, envelopes: Collection[str] = ()) -> None:
        """A large JSON object whose first field is one of `envelopes` is given as one object for each of its items."""
        self._path, self._envelopes = path.expanduser(), envelopes
        super().__init__(path)

    def _read(self, path: Path) -> File:
        with self._opened() as stream:
            start = stream.read(START_BYTES)
        self._is_whole = len(start) < START_BYTES or start.startswith(_READ_WHOLE)
        return super()._read(path) if self._is_whole else File(str(self._path), start)

    def _lines(self) -> Iterator[str]:
        if self._is_whole:
            yield from super()._lines()
            return
        with self._opened() as stream:
            try:
                yield from io.TextIOWrapper(stream, encoding="utf-8-sig")
            except UnicodeDecodeError as error:
                raise InputError(f"{self.name} is not UTF-8 text. Save it as UTF-8.") from error

    def _json_value(self) -> Any:
        if self._is_whole:
            return super()._json_value()
        start = _LIST.match(self.file.content.removeprefix(codecs.BOM_UTF8))
        envelope = start and start[1] and start[1].decode()
        if not start or (envelope and envelope not in self._envelopes):
            self.file = super()._read(self._path)
            return super()._json_value()
        return ({envelope: [item]} for item in self._items(f"{envelope}.item")) if envelope else self._items("item")

    def _items(self, place: str) -> Iterator[Any]:
        with self._opened() as stream:
            stream.seek(len(codecs.BOM_UTF8) if self.file.content.startswith(codecs.BOM_UTF8) else 0)
            try:
                yield from ijson.items(stream, place, use_float=True)
            except (ijson.JSONError, UnicodeDecodeError) as error:
                raise InputError(f"{self.name}: Invalid JSON: {str(error).splitlines()[0]}") from error

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        """The file's bytes, unpacked."""
        if self._path.is_fifo():
            raise InputError(f"{self._path} is a pipe, which cannot be read twice. Save it as a file.")
        try:
            with self._path.open("rb") as stream:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if stream.peek(2).startswith(_GZIP) else stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self._path} is a damaged or incomplete gzip file ({error}).") from error
        except OSError as error:
            raise InputError(f"Cannot read {self._path}: {error.strerror}.") from error
