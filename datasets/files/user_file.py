"""A file that a user brings. Its content decides how it is read, and whatever is not used is named."""

import codecs
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from ...core.errors import InputError, listed
from ...core.libraries import require_library
from ...core.plurals import counted
from ...core.reading import File
from .csv_tables import read_table, read_workbook
from .fields import Fields, parse_json
from .workbooks import is_workbook

F = TypeVar("F", bound=Fields)

Format = Literal["jsonl", "json", "csv", "parquet", "text"]
Records = Iterator[tuple[str, dict[str, Any]]]
"""Each record's place in its file, and its fields by name."""

FORMATS: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "csv",
    ".json": "json",
    ".parquet": "parquet",
}

_UNREAD = {
    b"PK\x03\x04": "a zip archive, or a workbook that is not .xlsx",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or one with a password",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"ARROW1": "an Arrow or Feather file",
    b"\x93NUMPY": "a NumPy file",
    b"\x80\x04": "a pickle",
    b"\x80\x05": "a pickle",
}
"""Formats that cannot be read, by their first bytes."""
_MAX_TOML_BYTES = 2**20
_STARTS_AS_JSON = re.compile(rb'\s*(\{\s*"|\[\s*\{)')
_SECOND_OBJECT = re.compile(rb"\}[ \t]*[\r\n]\s*\{")
"""Within one JSON value a comma would stand between the two."""


class UserFile:
    def __init__(self, path: Path, format: Format | None = None) -> None:
        """Read the file and unpack it. `format` is for a user who says what it is. A workbook counts as `csv`."""
        self.file = self._read(path)
        self.name = self.file.name
        self.format: Format = self._binary_format() or format or self._text_format()
        self._notes: dict[tuple[str, str], int] = {}
        self._unused: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        """What must be said about the file, once it has been read."""
        return [f"{Path(self.name).name}: {remark}" for remark in self.remarks]

    @property
    def remarks(self) -> list[str]:
        """The same without the file's name."""
        unused = [f"Not used: {listed(list(self._unused), most=20)}."] if self._unused else []
        notes = (
            text.replace("{}", counted(count, thing)) if thing else text for (text, thing), count in self._notes.items()
        )
        return [*unused, *notes]

    def note(self, sentence: str) -> None:
        self._notes[sentence, ""] = 0

    def count(self, sentence: str, thing: str, number: int = 1) -> None:
        """Add to the number of things that a note has in place of `{}`. There is no note for none."""
        if number:
            self._notes[sentence, thing] = self._notes.get((sentence, thing), 0) + number

    def leave_out(self, part: str) -> None:
        """Name a part of the file that is not used."""
        self._unused[part] = None

    def leave_out_fields(self, fields: Mapping[str, Any]) -> None:
        """Name those of a record's unused fields that hold something."""
        for name, value in fields.items():
            if value not in (None, "", [], {}):
                self.leave_out(f"the {'field' if self.format.startswith('json') else 'column'} '{name[:40]}'")

    def parse(self, shape: type[F], where: str, record: Mapping[str, Any]) -> F:
        """The record as `shape`. Fields that `shape` has no place for are named as unused."""
        parsed = shape.of(where, record)
        self.leave_out_fields(parsed.rest)
        return parsed

    def records(self, *needed: Collection[str]) -> Records:
        """The file's rows or objects. A CSV file's header must have one name from each of `needed`."""
        if self.format == "parquet":
            require_library("pyarrow", f"{self.name}, a Parquet file,")
            from .parquet import read_parquet

            return read_parquet(self.file)
        if self.format == "jsonl":
            lines = ((f"{self.name}, line {number}", line) for number, line in enumerate(self._lines(), 1))
            return _objects((where, _json(line, where)) for where, line in lines if line.strip())
        if self.format == "json":
            whole = self._json_value()
            if isinstance(whole, list | Iterator):
                return _objects((f"{self.name}, record {number}", value) for number, value in enumerate(whole, 1))
            return _objects([(self.name, whole)])
        if is_workbook(self.file):
            return read_workbook(self.file, needed, self.leave_out)
        return read_table(self.name, self._lines(), needed, self.leave_out)

    def _read(self, path: Path) -> File:
        return File.read(path).unpacked()

    def _lines(self) -> Iterable[str]:
        return self.file.lines()

    def _json_value(self) -> Any:
        return _json(self.file.text(), self.name)

    def _binary_format(self) -> Format | None:
        if is_workbook(self.file):
            return "csv"
        for start, kind in _UNREAD.items():
            if self.file.content.startswith(start):
                raise InputError(f"{self.name} is {kind}. Save it as CSV in UTF-8, JSON Lines or Parquet.")
        return "parquet" if self.file.content.startswith(b"PAR1") else None

    def _text_format(self) -> Format:
        """JSON is known by how it starts, whatever the ending. Other text is CSV only if its ending says so."""
        by_ending = FORMATS.get(ending(self.name), "text")
        content = self.file.content.removeprefix(codecs.BOM_UTF8)
        if start := _STARTS_AS_JSON.match(content):
            if by_ending == "jsonl" and start[1] == b'{"':
                return "jsonl"
            return "jsonl" if start[1].startswith(b"{") and _SECOND_OBJECT.search(content) else "json"
        if by_ending == "parquet":
            raise InputError(f"{self.name} is not a Parquet file. Give it the ending of what it holds, such as .csv.")
        return by_ending


def ending(name: str) -> str:
    """A file's ending in lower case, without `.gz`: `train.csv.gz` gives `.csv`."""
    return Path(name.lower().removesuffix(".gz")).suffix


def read_toml(path: Path, remedy: str) -> dict[str, Any]:
    """A small TOML file's top-level values, by their names in lower case. `remedy` ends the error for a bad one."""
    try:
        return {name.lower(): value for name, value in tomllib.loads(File.read(path, _MAX_TOML_BYTES).text()).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. {remedy}") from error


def _json(text: str, where: str) -> Any:
    try:
        return parse_json(text)
    except ValueError as error:
        looks_like_csv = re.match(r'"?\w[\w ]*"?[,;\t]', text)
        remedy = " If the file is CSV, give it the ending .csv." if looks_like_csv else ""
        raise InputError(f"{where}: Invalid JSON: {error}.{remedy}") from error


def _objects(values: Iterable[tuple[str, Any]]) -> Records:
    for where, value in values:
        if not isinstance(value, dict):
            raise InputError(f'{where}: a record must be a JSON object, such as {{"id": ...}}.')
        yield where, value
