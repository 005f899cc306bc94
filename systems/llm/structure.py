"""The JSON of replies whose form we ask for."""

import json
import re
from typing import Any

from ...datasets.files.fields import parse_json

_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)


def object_schema(key: str, value: dict[str, Any]) -> str:
    """The schema of an object with one field, as JSON text. Services take no other kind of value at the top."""
    return json.dumps({"type": "object", "properties": {key: value}, "required": [key], "additionalProperties": False})


def json_in(text: str) -> Any:
    """The JSON value that the whole text is, with or without a code fence. None if it is none, or has a key twice."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return parse_json(fenced[1] if fenced else text)
    except ValueError:
        return None
