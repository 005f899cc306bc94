"""Options as people type them, in flags, config files and calls."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from ..datasets.errors import InputError, invalid, require_number, unknown
from ..datasets.writing import replace_file

_BINARY_ENDINGS = {
    *(".pdf", ".png", ".jpg", ".jpeg", ".svg", ".eps", ".doc", ".docx", ".odt", ".rtf", ".pptx"),
    *(".xls", ".xlsx", ".ods", ".parquet", ".feather", ".pkl", ".gz", ".zip"),
}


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
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, given: Mapping[str, Any], where: str = "Bad option") -> Self:
        """None stands for an option that was not given."""
        for key in given.keys() - cls.model_fields.keys():
            raise InputError(f"{where}: {unknown('option', key, cls.model_fields)}")
        try:
            options = cls.model_validate({key: value for key, value in given.items() if value is not None})
        except ValidationError as error:
            raise invalid(where, error) from None
        for key, value in given.items():
            require_number(f"{where}: {key}", value, getattr(options, key))
        return options

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a function's `locals()` that are options of this kind."""
        return {name: value for name, value in arguments.items() if name in cls.model_fields}

    def overridden(self, other: Self) -> Self:
        """With the options that `other` was given."""
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})


def require_text_ending(path: Path, remedy: str) -> None:
    """Refuse a name that promises a format which is not text, such as `table.pdf`."""
    if path.suffix.lower() in _BINARY_ENDINGS:
        raise InputError(f"Cannot write {path}: crsbench writes no {path.suffix} file here. {remedy}")


def write(path: str | Path, content: str | bytes) -> Path:
    """To a place that the user named. An old file stays until the new one is whole."""
    target = Path(path).expanduser()
    if isinstance(content, str):
        require_text_ending(target, "It is text: choose another ending.")
        content = content.encode(errors="replace")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_symlink() or (target.exists() and not target.is_file()):  # such as /dev/stdout
            target.write_bytes(content)
        else:
            replace_file(target, content)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    return target
