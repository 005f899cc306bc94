"""Excel workbooks (.xlsx), as sheets of the texts that a CSV file would hold."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime

from ...core.errors import InputError
from ...core.reading import MAX_BYTES, File, too_large
from .fields import padded

_MAX_CELLS = 50_000_000
"""Of a sheet, counting the empty ones between those that are filled."""
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
_FAILED_FORMULA = re.compile(rb'<(?:\w+:)?c r="([A-Z]+\d+)"[^>]* t="e"[^>]*>(?:(?!</(?:\w+:)?c>).)*>(#(?!N/A)[^<]+)<')


def is_workbook(file: File) -> bool:
    return file.content.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in file.content


def read_sheets(file: File) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and the rows of each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_sheets(file)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        for name in workbook.sheet_names:
            if rows := workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False):
                yield name, [[_text(cell) for cell in row] for row in rows]
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{file.name} cannot be read as a workbook: {error}. Save it again, or as CSV.") from error


def _check_sheets(file: File) -> None:
    """Refuse what calamine would run out of memory on, and formulas that failed, which it gives as empty cells."""
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise too_large(f"{file.name}, unpacked,")
        for sheet in (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/")):
            columns, last_row = set[bytes](), 0
            for cell in _FILLED_CELL.finditer(sheet):
                columns.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            if last_row * max(map(_column_number, columns), default=0) > _MAX_CELLS:
                raise InputError(f"{file.name} has a sheet of over {_MAX_CELLS:,} cells. Save the table as CSV.")
            if b't="e"' in sheet and (failed := _FAILED_FORMULA.search(sheet)):
                raise InputError(
                    f"{file.name}, cell {failed[1].decode()}: it holds the error {failed[2].decode()} of a formula. "
                    "To type text that starts with = or -, put an apostrophe before it."
                )


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return padded(f"{cell:.15g}")  # Excel shows 15 digits, and so never 0.30000000000000004
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
