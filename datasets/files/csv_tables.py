"""CSV files as spreadsheets save them: with any usual separator, blank rows, and a title above the header."""

import csv
from collections.abc import Callable, Collection, Iterator, Sequence

from ...core.errors import InputError
from ...core.reading import File
from .fields import plain

_MAX_CELL = 2**24
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20

Rows = Iterator[tuple[str, dict[str, str]]]
"""Each row's place in its file, and its cells by heading."""


def read_table(file: File, needed: Sequence[Collection[str]], left_out: Callable[[str], None] = lambda _: None) -> Rows:
    """The rows under the header, which is the first row with one name from each of `needed`.

    The header decides the separator. `left_out` is told of each part that holds data and is in no row.
    """
    lines = file.lines()
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    for start, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            header = [cell.strip().strip('"').strip() for cell in line.split(separator)]
            if all({*map(plain, names)} & {*map(plain, header)} for names in needed):
                for number, cells in enumerate((above.split(separator) for above in lines[:start]), start=1):
                    if len(cells) == len(header) > 1 and cells[0].strip() and cells[1].strip():
                        left_out(f"line {number}, above the header")
                return _body(file.name, lines, start + 1, separator, header, left_out)
    wanted = ", ".join(next(iter(names)) for names in needed)
    raise InputError(f"{file.name} has no header row with the columns {wanted}.")


def read_columns(file: File, *columns: str) -> Iterator[tuple[str, ...]]:
    """The named columns of each row."""
    for _, row in read_table(file, [[column] for column in columns]):
        cells = {plain(name): cell for name, cell in row.items()}
        yield tuple(cells[plain(column)] for column in columns)


def _body(
    name: str, lines: list[str], start: int, separator: str, header: list[str], left_out: Callable[[str], None]
) -> Rows:
    named = [plain(heading) for heading in header if heading]
    for heading in header:
        if heading and named.count(plain(heading)) > 1:
            raise InputError(f"{name}, line {start}: the column '{heading}' is there twice.")
    unnamed = [place for place, heading in enumerate(header) if not heading]
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    ended = start
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            last = "".join(lines[ended:]) if start + reader.line_num == len(lines) > ended + 1 else ""
            if last.count('"') % 2:
                raise csv.Error("a quotation mark opens here and never closes")
            if any(cells[len(header) :]):
                raise csv.Error(f"{len(cells)} cells under a header of {len(header)}; put quotes around text")
            # Files that were joined repeat their header, and one that was copied from a chat ends in a code fence.
            if "".join(cells) not in ("", "```") and cells != header:
                cells += [""] * len(header)
                for place in unnamed:
                    if cells[place]:
                        left_out(f"column {place + 1}, which has no heading")
                by_heading = {heading: cell for heading, cell in zip(header, cells, strict=False) if heading}
                yield f"{name}, line {ended + 1}", by_heading
            ended = start + reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {ended + 1}: {error}.") from error
