"""Reads a user's TOML file: a config, a layout or a rubric."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.reading import File

MAX_BYTES = 2**20
MAX_DEPTH = 16


def normalised_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """With `Max-Calls` as `max_calls`."""
    return {key.strip().lower().replace("-", "_"): value for key, value in table.items()}


def read_toml(path: Path) -> dict[str, Any]:
    """The file's options, under `normalised_keys`. Raises `InputError`."""
    too_deep = InputError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels.")
    try:
        table = tomllib.loads(File.read(path, MAX_BYTES).text())
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text goes in quotes, and Windows paths in 'single' ones."
        ) from error
    except RecursionError:
        raise too_deep from None
    options = normalised_keys(table)
    if len(options) < len(table):
        raise InputError(f"{path} has an option twice, in different spellings. Keep one.")
    if _depth(table) > MAX_DEPTH:
        raise too_deep
    return options


def _depth(table: dict[str, Any]) -> int:
    """How many levels of tables and lists there are. It does not recurse, since there may be thousands."""
    level: list[Any] = [table]
    depth = 0
    while True:
        in_tables = [part for value in level if isinstance(value, dict) for part in value.values()]
        level = in_tables + [part for value in level if isinstance(value, list) for part in value]
        if not level:
            return depth
        depth += 1
