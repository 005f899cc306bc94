"""Options as people type them, in flags, config files and calls."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from ..datasets.errors import InputError, invalid, unknown


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    """`"a, b"` and `["a", "b"]` are the same. A comma inside square brackets belongs to a label."""
    if isinstance(value, Path):
        return [os.fspath(value)]
    if isinstance(value, list | tuple):
        return [os.fspath(part) if isinstance(part, Path) else part for part in value]
    if isinstance(value, str):
        return [part.strip() for part in re.findall(r"(?:\[[^\]]*\]|[^,])+", value) if part.strip()]
    return value


def _names(value: object) -> object:
    listed = _listed(value)
    return list(dict.fromkeys(map(str, map(_lower, listed)))) if isinstance(listed, list | tuple) else listed


Lower = BeforeValidator(_lower)
Listed = BeforeValidator(_listed)
Names = Annotated[list[str], BeforeValidator(_names)]
Labels = Annotated[list[str], Listed]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, given: Mapping[str, Any], where: str = "Bad option") -> Self:
        """None stands for an option that was not given."""
        for key in given.keys() - cls.model_fields.keys():
            raise InputError(f"{where}: {unknown('option', key, cls.model_fields)}")
        try:
            return cls.model_validate({key: value for key, value in given.items() if value is not None})
        except ValidationError as error:
            raise invalid(where, error) from None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a function's `locals()` that are options of this kind."""
        return {name: value for name, value in arguments.items() if name in cls.model_fields}

    def overridden(self, other: Self) -> Self:
        """With the options that `other` was given."""
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})


def write(path: str | Path, content: str | bytes) -> Path:
    """To a place that the user named. An old file stays until the new one is whole."""
    target = Path(path)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_symlink() or (target.exists() and not target.is_file()):  # such as /dev/stdout
            target.write_bytes(data)
            return target
        unfinished = target.with_name(f"{target.name}.tmp")
        unfinished.write_bytes(data)
        unfinished.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    return target
