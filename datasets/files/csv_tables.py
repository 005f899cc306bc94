"""Tables as spreadsheets save them: with any usual separator, blank rows, and a title above the header."""

import csv
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from ...core.errors import InputError
from ...core.reading import File
from .fields import plain
from .workbooks import read_sheets

_MAX_CELL = 2**24
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20

Rows = Iterator[tuple[str, dict[str, str]]]
"""Each row's place in its file, and its cells by heading."""
Needed = Sequence[Collection[str]]
"""The header is the first row with one name from each of these."""
LeftOut = Callable[[str], None]
"""Is told of each part that holds data and is in no row."""


class NoHeader(InputError):
    def __init__(self, name: str, needed: Needed, rows: Iterable[Sequence[str]]) -> None:
        """`rows` are those that were tried."""
        wanted = _lacking([], needed)
        fewest = min((_lacking(row, needed) for row in rows), key=len, default=wanted)
        nearest = f" The nearest row lacks {', '.join(fewest)}." if fewest != wanted else ""
        super().__init__(f"{name} has no header row with the columns {', '.join(wanted)}.{nearest}")


def read_table(name: str, lines: Iterable[str], needed: Needed, left_out: LeftOut = lambda _: None) -> Rows:
    """The rows of a CSV file, as its lines come. The header decides the separator."""
    rest = iter(lines)
    first = list(islice(rest, _HEADER_WITHIN))
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    for start, line in enumerate(first):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            header = _headings(line, separator)
            if not _lacking(header, needed):
                _name_rows_above([above.split(separator) for above in first[:start]], header, "line", left_out)
                rows = _csv_rows(name, chain(first[start + 1 :], rest), start + 1, separator, len(header))
                return _body(f"{name}, line {start + 1}", header, rows, left_out)
    raise NoHeader(name, needed, (_headings(line, separator) for line in first for separator in _SEPARATORS))


def read_workbook(file: File, needed: Needed, left_out: LeftOut) -> Rows:
    """The rows of the one sheet that has the header."""
    tables, tops = {}, []
    for sheet, rows in read_sheets(file):
        start = next((place for place, row in enumerate(rows[:_HEADER_WITHIN]) if not _lacking(row, needed)), None)
        if start is None:
            left_out(f"the sheet '{sheet}'")
            tops += rows[:_HEADER_WITHIN]
        else:
            tables[sheet] = start, rows
    if not tables:
        raise NoHeader(file.name, needed, tops)
    if len(tables) > 1:
        raise InputError(f"{file.name} has such a table in the sheets {' and '.join(tables)}. Keep one, or join them.")
    ((start, rows),) = tables.values()
    header = [cell.strip() for cell in rows[start]]
    _name_rows_above(rows[:start], header, "row", left_out)
    below = ((f"{file.name}, row {number}", row) for number, row in enumerate(rows[start + 1 :], start + 2))
    return _body(f"{file.name}, row {start + 1}", header, below, left_out)


def read_columns(file: File, *columns: str) -> Iterator[tuple[str, ...]]:
    """The named columns of each row."""
    for _, row in read_table(file.name, file.lines(), [[column] for column in columns]):
        cells = {plain(name): cell for name, cell in row.items()}
        yield tuple(cells[plain(column)] for column in columns)


def _headings(line: str, separator: str) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in line.split(separator)]


def _lacking(cells: Sequence[str], needed: Needed) -> list[str]:
    """The usual name of each column that a header needs, and that the cells do not have."""
    return [next(iter(names)) for names in needed if {*map(plain, names)}.isdisjoint(map(plain, cells))]


def _name_rows_above(rows: Sequence[Sequence[str]], header: Sequence[str], unit: str, left_out: LeftOut) -> None:
    """Name those that look like data, and not like a title."""
    for number, cells in enumerate(rows, start=1):
        if len(cells) == len(header) > 1 and cells[0].strip() and cells[1].strip():
            left_out(f"{unit} {number}, above the header")


def _csv_rows(
    name: str, lines: Iterable[str], start: int, separator: str, width: int
) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells. `start` lines come before these."""
    has_ended = False

    def to_the_end() -> Iterator[str]:
        nonlocal has_ended
        yield from lines
        has_ended = True

    reader = csv.reader(to_the_end(), delimiter=separator, skipinitialspace=True)
    ended = start
    try:
        for cells in reader:
            if has_ended:  # the reader asks for a further line only inside quotation marks
                raise csv.Error("a quotation mark opens here and never closes")
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(f"{len(cells)} cells under a header of {width}; put quotes around text")
            yield f"{name}, line {ended + 1}", cells
            ended = start + reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {ended + 1}: {error}.") from error


def _body(header_at: str, header: list[str], rows: Iterable[tuple[str, list[str]]], left_out: LeftOut) -> Rows:
    named = [plain(heading) for heading in header if heading]
    for heading in header:
        if heading and named.count(plain(heading)) > 1:
            raise InputError(f"{header_at}: the column '{heading}' is there twice.")
    unnamed = [place for place, heading in enumerate(header) if not heading]
    for where, row in rows:
        cells = [cell.strip() for cell in row]
        # Files that were joined repeat their header, and one that was copied from a chat ends in a code fence.
        if "".join(cells) not in ("", "```") and cells != header:
            cells += [""] * len(header)
            for place in unnamed:
                if cells[place]:
                    left_out(f"column {place + 1}, which has no heading")
            yield where, {heading: cell for heading, cell in zip(header, cells, strict=False) if heading}
