"""JSON schemas as services want them, and the check that a service has kept to one."""

import json
from functools import cache
from typing import Any

from ....datasets.reasoning import without_reasoning


def with_all_required(schema: Any) -> Any:
    """The schema with no optional property, as OpenAI's strict mode demands. A model writes null for those."""
    if isinstance(schema, list):
        return [with_all_required(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    changed = {name: with_all_required(part) for name, part in schema.items()}
    if schema.get("type") == "object":
        changed["required"] = list(schema["properties"])
    return changed


def follows(reply: str, schema: str) -> bool:
    """Whether the reply, less its reasoning, is one JSON value that the schema allows."""
    try:
        return bool(_validator(schema).is_valid(json.loads(without_reasoning(reply).text)))
    except (ValueError, RecursionError):
        return False


@cache
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads(schema))
