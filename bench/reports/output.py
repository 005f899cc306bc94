"""A command's result as rows of data, which also prints as text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.errors import unknown
from .csv_text import as_csv
from .sheet import Sheet
from .sheets import READING_FORMATS, render_sheets

FORMATS = ("table", "json", "csv")


@dataclass(frozen=True)
class Output:
    """What `compare`, `profile`, `read_ratings` and `judge_agreement` return. Printing it gives the text.

    Attributes:
        rows: The result as dicts, fit for a data frame.
        failures: A sentence for each system that could not be measured.
        omissions: From `compare`, a sentence for each comparison that is left out. The text ends with them.
    """

    rows: list[dict[str, Any]]
    _text: str
    failures: Sequence[str] = ()
    _sheets: Sequence[Sheet] = ()
    omissions: Sequence[str] = ()

    def render(self, format: str = "table") -> str:
        """Return the result as `table`, `json` or `csv` or, but for a profile, as `markdown`, `latex` or `html`.

        Raises `InputError` for any other format.
        """
        match format.lower():
            case "table":
                return self._text
            case "json":
                return json.dumps(self.rows, indent=2)
            case "csv":
                return as_csv(self.rows)
            case other if self._sheets and other in READING_FORMATS:
                return render_sheets(self._sheets, other)
        raise unknown("format", format, {*FORMATS, *(READING_FORMATS if self._sheets else ())})

    def __str__(self) -> str:
        return self._text


def is_json(format: str) -> bool:
    """Whether a format is `json`, and not `table`. Raises `InputError` for any other."""
    if format.lower() not in ("table", "json"):
        raise unknown("format", format, ("table", "json"))
    return format.lower() == "json"
