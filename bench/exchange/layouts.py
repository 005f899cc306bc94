"""Finds the layout of a file of predictions, and reads it into (example id, prediction) pairs."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...datasets import Dataset, InputError
from ...datasets.errors import unknown
from ...datasets.fields import Text
from ...datasets.model import Task
from ...datasets.user_file import Format, UserFile
from .fields import Identified, Pairs, Placed
from .filters import read_filters, read_multiwoz
from .rankings import read_rankings, read_trec

_FORMATS: dict[str, Format] = {
    "jsonl": "jsonl",
    "json": "json",
    "csv": "csv",
    "parquet": "parquet",
    "trec": "text",
    "text": "text",
    "multiwoz": "json",
}
"""By the name that `--layout` takes."""


class _Response(Identified):
    text: Text


def open_predictions(path: Path, layout: str | None) -> UserFile:
    """Without `layout`, the file's content and ending decide what it is."""
    if layout and layout.lower() not in _FORMATS:
        raise unknown("layout", layout, _FORMATS)
    return UserFile(path, _FORMATS[layout.lower()] if layout else None)


def read(file: UserFile, layout: str | None, task: Task, ids: Sequence[str], dataset: Dataset) -> Pairs:
    """`ids` are the examples', in order."""
    if file.format == "text":
        asked = layout and layout.lower()
        if task == "recommend" and asked != "text":
            return read_trec(file)
        if task == "respond" and asked != "trec":
            if not asked:
                _require_plain_responses(file, ids)
            return _lines(file, ids)
        raise InputError(f"{file.name} is read as plain text, which cannot hold {task}'s predictions. Use --layout.")
    records = list(file.records(Identified.names("id")))
    if _is_by_id(file, records, ids):
        ((_, by_id),) = records
        if task == "extract" and all(isinstance(turns, list) for turns in by_id.values()):
            return read_multiwoz(file, by_id, ids)
        records = [(f"{file.name}, {id}", {"id": id, "prediction": prediction}) for id, prediction in by_id.items()]
    if task == "recommend":
        return read_rankings(file, records)
    if task == "extract":
        return read_filters(file, records, dataset)
    rows = (file.parse(_Response, where, record) for where, record in records)
    return [(row.id, row.text) for row in rows]


def _is_by_id(file: UserFile, records: Placed, ids: Sequence[str]) -> bool:
    """Whether the file is one JSON object from example ids to predictions."""
    if file.format not in ("json", "jsonl") or len(records) != 1:
        return False
    ((_, only),) = records
    return only.keys() == {*ids} or not Identified.holds("id", only)


def _require_plain_responses(file: UserFile, ids: Sequence[str]) -> None:
    """Refuse lines that hold more than a response, which would be scored as if it were part of one."""
    lines = [line.strip() for _, line in file.file.filled_lines()]
    known = {id.lower() for id in ids}
    with_id = sum(not known.isdisjoint(re.split(r"""[\s,;|"'{}()\[\]]+""", line.lower())) for line in lines)
    if with_id > len(lines) / 2:
        raise InputError(
            f"{file.name} is read as one response a line, but its lines hold example ids. Give it a header, id,text, "
            "and add --layout csv. To score the lines as they are, add --layout text."
        )
    if lines and all(re.fullmatch(r"""\[?\s*(["']).*\1\s*\]?,?""", line) for line in lines):
        raise InputError(
            f"{file.name} is read as one response a line, but every line is in quotation marks, as in CSV or JSON. "
            "Take them away or, to score them too, add --layout text."
        )


def _lines(file: UserFile, ids: Sequence[str]) -> Pairs:
    """An empty line is an empty response, except after the last one."""
    lines = file.file.lines()
    while len(lines) > len(ids) and not lines[-1].strip():
        lines.pop()
    if len(lines) != len(ids):
        raise InputError(
            f"{file.name} has {len(lines):,} lines, and there are {len(ids):,} examples ({', '.join(ids[:3])}, ...). "
            "Write one response a line, in the order of `bench export`."
        )
    return list(zip(ids, lines, strict=True))
