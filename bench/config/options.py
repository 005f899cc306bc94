"""Validates what people type, in flags, config files and calls."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from ...core.errors import InputError, invalid, require_number, unknown
from .toml_file import normalised_keys


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def as_list(value: object) -> object:
    """`"a, b"` and `["a", "b"]` are the same. A comma inside square brackets belongs to a label."""
    if isinstance(value, Path):
        return [os.fspath(value)]
    if isinstance(value, list | tuple):
        return [os.fspath(part) if isinstance(part, Path) else part for part in value]
    if isinstance(value, str):
        return [part.strip() for part in re.findall(r"(?:\[[^\]]*\]|[^,])+", value) if part.strip()]
    return value


def _names(value: object) -> object:
    listed = as_list(value)
    return list(dict.fromkeys(map(str, map(_lower, listed)))) if isinstance(listed, list | tuple) else listed


Lower = BeforeValidator(_lower)
Listed = BeforeValidator(as_list)
LowerNames = Annotated[list[str], BeforeValidator(_names)]
Labels = Annotated[list[str], Listed]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Options(BaseModel):
    # A class's validator is built on its first use, so that a command starts without those of all the others.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
    internal: ClassVar[frozenset[str]] = frozenset()
    """The fields that only crsbench sets, and that a message never offers."""

    @classmethod
    def of(cls, given: Mapping[str, Any], where: str = "Bad option") -> Self:
        """Validate options, among which None stands for one that was not given. Raises `InputError`."""
        if strays := [key for key in given if key not in cls.model_fields]:
            raise InputError(f"{where}: {unknown('option', strays[0], cls.model_fields.keys() - cls.internal)}")
        try:
            options = cls.model_validate({key: value for key, value in given.items() if value is not None})
        except ValidationError as error:
            raise invalid(where, error) from None
        for key, value in given.items():
            require_number(f"{where}: {key}", value, getattr(options, key))
        return options

    def overridden(self, other: Self) -> Self:
        """With the options that `other` was given."""
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})


def table_of(kind: type[Options], name: str) -> BeforeValidator:
    """Reads a TOML table as `kind`. Errors call it `name`."""

    def read(value: object) -> object:
        return kind.of(normalised_keys(value), name) if isinstance(value, dict) else value

    return BeforeValidator(read)
