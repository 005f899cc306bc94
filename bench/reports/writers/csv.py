"""CSV: the document's rows of data. Text that a spreadsheet would take for a formula gets an apostrophe before it."""

import csv
import io
from collections.abc import Mapping, Sequence

from ..model import DataRow, Document


def write(document: Document) -> str:
    rows = [{field: _cell(value) for field, value in row.items()} for row in document.rows]
    return as_written(rows).removesuffix("\n")


def as_written(rows: Sequence[DataRow]) -> str:
    """For cells that need no more escaping, such as those that were read back from a file of `write`'s."""
    out = io.StringIO()
    writer = csv.DictWriter(out, {field: None for row in rows for field in row}, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, Mapping):
        value = [f"{key}: {part}" for key, part in value.items()]
    if isinstance(value, list | tuple):
        value = " | ".join("" if part is None else str(part) for part in value)
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text
