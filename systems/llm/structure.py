"""The JSON of replies whose form we ask for."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ...datasets.files.fields import parse_json

Schema = dict[str, Any]
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)


def object_schema(properties: Mapping[str, Schema]) -> Schema:
    """An object with exactly these fields. Services take no other kind of value at the top, and none optional."""
    return {"type": "object", "properties": dict(properties), "required": [*properties], "additionalProperties": False}


def choice_of(texts: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(texts)}


def json_in(text: str) -> Any:
    """The JSON value that the whole text is, with or without a code fence. None if it is none, or has a key twice."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return parse_json(fenced[1] if fenced else text)
    except ValueError:
        return None
