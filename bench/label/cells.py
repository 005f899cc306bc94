"""A turn's filters in one cell of a sheet. It starts with a key, so no spreadsheet takes it for a date or a formula."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ...core.digest import digest
from ...core.errors import InputError
from ...datasets import Filter, FilterKey
from ...datasets.files.fields import Fields, Filters
from ...datasets.filters import expand, grouped, squeezed
from ...datasets.values import checked_label

NO_FILTER = "{}"
_MARK_LENGTH = 6


class _Cell(Fields):
    filters: Filters


def cell_of(filters: Sequence[Filter], keys: Mapping[str, FilterKey]) -> str:
    """`brand=rinsa; price<=500`, or JSON where that would be read otherwise."""
    label = checked_label(filters, keys)
    pairs = ((key, "|".join(values)) for key, values in grouped(label).items())
    text = "; ".join(key + (values if values.startswith(("<", ">")) else f"={values}") for key, values in pairs)
    with suppress(InputError):
        if label_in("", text, keys) == label:
            return text
    return json.dumps(grouped(label), ensure_ascii=False)


def label_in(where: str, cell: str, keys: Mapping[str, FilterKey]) -> tuple[Filter, ...]:
    """Raises `InputError` for a cell that is empty, or has a key or a value that the shop lacks."""
    if squeezed(cell) in ("none", "-"):
        return ()
    is_json = cell.startswith("{")
    filters = _Cell.of(where, {"filters": cell if is_json else cell.replace("\n", ";")}).filters
    if filters is None:
        raise InputError(f"{where}: filters: it is empty. Write {NO_FILTER} for no filter, or `no` under checked.")
    pairs = expand(filters)
    for pair in () if is_json else pairs:
        if inner := re.search(rf"(?:^|\W)({'|'.join(map(re.escape, keys))})\s*[=<>!:]", pair.value):
            raise InputError(f"{where}: filters: put a semicolon before {inner[1]}.")
    try:
        return checked_label(pairs, keys)
    except InputError as error:
        raise InputError(f"{where}: filters: {error}") from error


def mark_of(cell: str) -> str:
    """Ends a row's id, and so shows whether the proposal has been changed."""
    return digest(squeezed(cell))[:_MARK_LENGTH]
