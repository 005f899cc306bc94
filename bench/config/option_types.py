"""The types of options that can be given in several forms: as a flag's text, in a config file, or from Python."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, PositiveInt

from ...core.errors import InputError
from .declaring import Converted, Repeatable
from .options import Labels, Listed, Lower, LowerNames, UserPath
from .toml_file import normalised_keys

T = TypeVar("T")


def _as_assignments(value: object) -> object:
    """`--label` as a list. A config file or a call may give one text, or a table by system."""
    if isinstance(value, Mapping):
        return [f"{system}={label}" for system, label in value.items()]
    return [value] if isinstance(value, str) else value


def _assignments(flag: str, texts: list[str]) -> Iterator[tuple[str, str]]:
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--{flag} takes KEY=VALUE, not '{key}'.")
        yield key, value.strip()


def _settings(texts: list[str]) -> dict[str, str]:
    """The values of `--set` by key. Where a key comes twice, the last wins."""
    return dict(_assignments("set", texts))


def _joined_by_key(flag: str, texts: list[str]) -> dict[str, str]:
    """The values of `--sweep` or `--search` by key. Where a key comes twice, its values are joined."""
    values: dict[str, str] = {}
    for key, value in _assignments(flag, texts):
        values[key] = f"{values[key]},{value}" if key in values else value
    return values


def _flat_settings(value: object) -> object:
    from ...systems.presets import flatten

    if not isinstance(value, Mapping):
        return value
    flat = flatten(_fields_as_json(value))
    settings = normalised_keys(flat)
    if len(settings) < len(flat):
        raise ValueError("it has a setting twice, in different spellings. Keep one.")
    return settings


def _fields_as_json(table: Mapping[str, Any]) -> dict[str, Any]:
    """A table of `request_fields` is one setting, whose names must reach the service as they are written."""
    from ...datasets.files.fields import plain

    changed = dict(table)
    for key, value in table.items():
        if isinstance(value, Mapping):
            is_fields = plain(key.rpartition(".")[2]) == "requestfields"
            changed[key] = json.dumps(value, default=str) if is_fields else _fields_as_json(value)
    return changed


def _shard(value: object) -> object:
    if not isinstance(value, str):
        return value
    part, _, parts = (piece.strip() for piece in value.partition("/"))
    if not (part.isdecimal() and parts.isdecimal() and 1 <= int(part) <= int(parts)):
        raise ValueError("write I/N with I from 1 to N, as in 1/4.")
    return int(part), int(parts)


def _path_as_text(value: object) -> object:
    return str(value) if isinstance(value, Path) else value


_WithCommas = Repeatable(lambda texts: ",".join(texts) or None)
_Flat = BeforeValidator(_flat_settings)
_Values = Annotated[list[Any], Listed, Field(min_length=1)]

Choice = Converted[str, Annotated[T, Lower]]
"""One of a `Literal`'s words, in any case."""
OptionalChoice = Converted[str | None, Annotated[T | None, Lower]]
Location = Converted[str | Path, UserPath]
OptionalLocation = Converted[str | Path | None, UserPath | None]
Source = Converted[str | Path, Annotated[str, BeforeValidator(_path_as_text)]]
"""A name, or the path of a file or folder."""
Shard = Converted[str | None, Annotated[tuple[PositiveInt, PositiveInt] | None, BeforeValidator(_shard)]]

# Each of these four is a list, or one text with commas.
Names = Annotated[Converted[str | Sequence[str] | None, Labels], _WithCommas]
CaselessNames = Annotated[Converted[str | Sequence[str] | None, LowerNames], _WithCommas]
Sources = Annotated[Converted[str | Path | Sequence[str | Path] | None, Labels], _WithCommas]
Numbers = Annotated[Converted[str | Sequence[int] | None, Annotated[list[T], Listed]], _WithCommas]

SystemLabels = Annotated[
    Converted[str | Sequence[str] | Mapping[str, str] | None, Annotated[list[str], BeforeValidator(_as_assignments)]],
    Repeatable(list),
]
Changes = Annotated[Converted[Mapping[str, Any] | None, Annotated[dict[str, Any], _Flat]], Repeatable(_settings)]
_ValuesByKey = Converted[Mapping[str, Sequence[Any]] | None, Annotated[dict[str, _Values], _Flat]]
Sweep = Annotated[_ValuesByKey, Repeatable(partial(_joined_by_key, "sweep"))]
SearchSpace = Annotated[_ValuesByKey, Repeatable(partial(_joined_by_key, "search"))]
"""By key, its choices or one text that is a range. `tune/space.py` reads them."""
Rule = Annotated[Converted[str | float | Sequence[str] | Mapping[str, str | float] | None, Any], Repeatable(list)]
"""A rule of `check`, or several. `checks/rules.py` reads them."""
