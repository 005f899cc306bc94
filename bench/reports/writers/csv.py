"""CSV: the document's rows of data. Text that a spreadsheet would take for a formula gets an apostrophe before it."""

import csv
import io
from collections.abc import Mapping

from ..model import Document


def write(document: Document) -> str:
    fields = list(dict.fromkeys(field for row in document.rows for field in row))
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [fields, *([_cell(row.get(field)) for field in fields] for row in document.rows)]
    )
    return out.getvalue().removesuffix("\n")


def _cell(value: object) -> object:
    if isinstance(value, Mapping):
        value = [f"{key}: {each}" for key, each in value.items()]
    if isinstance(value, list | tuple):
        value = " | ".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text
