"""The names that the fields of a prediction file can have."""

from typing import Any

from ...datasets.fields import Fields, Text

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
        "text": "response reply prediction output",
        "filters": "preferences state prediction",
    }
    id: Text


def field_names(records: Placed) -> set[str]:
    """The names that any of the records has."""
    return {name for _, record in records for name in record}
