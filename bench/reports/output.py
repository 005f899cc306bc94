"""A command's result as rows of data, which also prints as text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...datasets.common.errors import unknown
from .csv_text import as_csv

FORMATS = ("table", "json", "csv")


@dataclass(frozen=True)
class Output:
    """What `compare`, `profile` and `read_ratings` return. Printing it gives the text.

    Attributes:
        rows: The result as dicts, fit for a data frame.
        failures: A sentence for each system that could not be measured.
    """

    rows: list[dict[str, Any]]
    _text: str
    failures: Sequence[str] = ()

    def render(self, format: str = "table") -> str:
        """Return the result as `table`, `json` or `csv`. Raises `InputError` for any other format."""
        match format.lower():
            case "table":
                return self._text
            case "json":
                return json.dumps(self.rows, indent=2)
            case "csv":
                return as_csv(self.rows)
        raise unknown("format", format, FORMATS)

    def __str__(self) -> str:
        return self._text


def is_json(format: str) -> bool:
    """Whether a format is `json`, and not `table`. Raises `InputError` for any other."""
    if format.lower() not in ("table", "json"):
        raise unknown("format", format, ("table", "json"))
    return format.lower() == "json"
