"""Which fields of a log's dialogues are kept with a run. A log may hold keys and addresses, so by default none is."""

from collections.abc import Collection
from pathlib import Path

from ...core.errors import InputError, require_known, unknown
from ..files.fields import plain
from ..files.user_file import read_toml
from ..labels import ORIGIN_FIELD

FIELDS_FILE = "fields.toml"
MUST_PASS = "must_pass"
"""The field that marks a dialogue for checks. It is always kept."""
_EXAMPLE = 'Write the names of fields, as in keep = ["lang", "channel"].'


def named(name: str, fields: Collection[str]) -> list[str]:
    """The fields of this name, whatever its case. If there is none, those inside another that have it as their own."""
    exact = [field for field in fields if plain(field) == plain(name)]
    return exact or [field for field in fields if plain(field.rpartition(".")[2]) == plain(name)]


def private_fields(fields: frozenset[str], path: Path | None) -> frozenset[str]:
    """The fields that the file at `path` does not ask to keep."""
    kept = {ORIGIN_FIELD, *named(MUST_PASS, fields)}
    for name in _read(path) if path else ():
        if not (matching := named(name, fields)):
            raise InputError(f"{path}: {unknown('field', name, fields)}")
        kept.update(matching)
    return fields - kept


def _read(path: Path) -> list[str]:
    given = read_toml(path, _EXAMPLE)
    require_known(f"key in {path}", given, ["keep"])
    names = given.get("keep", [])
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{path}: keep is no list of names. {_EXAMPLE}")
    return names
