"""Filters in a file: a field or a column for each key, or a row for each pair."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ....core.errors import some
from ....datasets import Dataset
from ....datasets.examples import filter_examples, turn_filter_examples
from ....datasets.files.fields import MISSING, Filters, Text, Values, as_known, plain
from ....datasets.files.user_file import UserFile
from ....datasets.filters import allowed_values, squeezed
from ..prediction_files import Identified, Pairs, Placed, field_names
from .multiwoz import with_hotel_filters


class _Whole(Identified):
    filters: Filters


class _Pair(Identified):
    key: Text
    value: Values


def read_filters(file: UserFile, records: Placed, dataset: Dataset) -> Pairs:
    """Each example's values by key."""
    names = field_names(records)
    keys = {plain(key.name): key.name for key in dataset.space.keys}
    columns = {name: keys[plain(name)] for name in names if plain(name) in keys}
    columns |= {name: squeezed(name) for name in names if squeezed(name) in keys.values()}
    if Identified.holds("key", names) and Identified.holds("value", names):
        pairs = _from_pairs(file, records)
    else:
        if columns and not Identified.holds("filters", names - columns.keys()):
            others = sorted(name for name in names - columns.keys() if not Identified.holds("id", [name]))
            if others:
                file.note(f"{some(others, 'column')} no filter of {dataset.name}, and not scored.")
            records = [(where, _gathered(record, columns)) for where, record in records]
        rows = (file.parse(_Whole, where, with_hotel_filters(record, dataset.space)) for where, record in records)
        pairs = [(row.id, row.filters or {}) for row in rows]
    if file.format != "csv":
        return pairs
    cells = _Cells(file, dataset)
    return [(id, {key: cells.values(key, written) for key, written in filters.items()}) for id, filters in pairs]


def _gathered(record: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """The record's id, and its keys' columns as one field, `filters`."""
    filters = {columns[name]: value for name, value in record.items() if name in columns}
    return {name: value for name, value in record.items() if Identified.holds("id", [name])} | {"filters": filters}


def _from_pairs(file: UserFile, records: Placed) -> Pairs:
    """A row with no key stands for an example with no filter."""
    filters: dict[str, dict[str, list[str]]] = {}
    for where, record in records:
        row = file.parse(_Pair, where, record)
        values = filters.setdefault(row.id, {})
        if row.key:
            values.setdefault(row.key, []).extend(row.value)
        elif row.value:
            file.leave_out(f"the value of {row.id} that has no key")
    return list(filters.items())


class _Cells:
    """Reads what spreadsheets, R and pandas make of values: `NA` for none, `4.0` for `4`, and commas between two."""

    def __init__(self, file: UserFile, dataset: Dataset) -> None:
        self._file = file
        self._known = allowed_values(dataset.space)
        self._numbers = {key.name for key in dataset.space.keys if key.type == "number"}
        for dialogues in dataset.splits.values():
            for example in (*filter_examples(dialogues), *turn_filter_examples(dialogues)):
                for key, value, _ in example.answer.filters:
                    self._known.setdefault(key, set()).add(squeezed(value))

    def values(self, key: str, written: Sequence[str]) -> list[str]:
        known = self._known.get(squeezed(key), set())
        values = []
        for text in written:
            parts = [as_known(part.strip(), known) for part in re.split("[,;]", text) if part.strip()]
            if text.lower() in MISSING and squeezed(text) not in known:
                self._file.note(f"{text} is read as an empty cell.")
            elif squeezed(key) in self._numbers:
                values.append(text)
            elif squeezed(whole := as_known(text, known)) in known:
                values.append(whole)
            elif all(squeezed(part) in known for part in parts):
                values += parts
            else:
                values.append(text)
        return values
