"""Checks that a service has kept to a JSON schema."""

import json
from functools import cache
from typing import Any

from ....datasets.reasoning import without_reasoning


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
