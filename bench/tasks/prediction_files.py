"""What the tasks' prediction files share: their layouts, their records, and the names that fields can have."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.errors import InputError, unknown
from ...datasets.files.fields import Fields, Text
from ...datasets.files.user_file import Format, UserFile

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
Placed = list[tuple[str, dict[str, Any]]]
"""Each record's place in its file, and its fields."""
Pairs = list[tuple[str, Any]]
"""Each example's id, and its prediction as the file has it."""


class Identified(Fields):
    """A record about one example."""

    other_names = {
        "id": "example_id example query_id qid q_id dialogue_id dialogue",
        "items": "ranking recommendations predictions prediction",
        "item": "item_id title docid",
        "rank": "ranks position",
        "score": "scores",
        "scores": "score",
        "text": "response reply prediction pred output",
        "filters": "preferences state prediction",
    }
    id: Text


def field_names(records: Placed) -> set[str]:
    """The names that any of the records has."""
    return {name for _, record in records for name in record}


def open_predictions(path: Path, layout: str | None) -> UserFile:
    """Without `layout`, the file's content and ending decide what it is."""
    if layout and layout not in _FORMATS:
        raise unknown("layout", layout, _FORMATS)
    return UserFile(path, _FORMATS[layout] if layout else None)


def no_plain_text(file: UserFile, task: str) -> InputError:
    """The error for a text file that the task has no layout for."""
    return InputError(f"{file.name} is read as plain text, which cannot hold {task}'s predictions. Use --layout.")


def read_records(file: UserFile, ids: Sequence[str]) -> tuple[Placed, dict[str, Any] | None]:
    """The file's records. If it is one JSON object from example ids to predictions, that object is given too."""
    records = list(file.records(Identified.names("id")))
    if file.format not in ("json", "jsonl") or len(records) != 1:
        return records, None
    ((_, only),) = records
    if only.keys() != {*ids} and Identified.holds("id", only):
        return records, None
    return [(f"{file.name}, {id}", {"id": id, "prediction": prediction}) for id, prediction in only.items()], only
