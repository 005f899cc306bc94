"""Format versions of stored files."""

from typing import TypeVar

from pydantic import BaseModel

from .errors import InputError
from .reading import File

T = TypeVar("T")


class NewerFormat(InputError):
    """A file from a later crsbench."""


class _Versioned(BaseModel):
    format_version: int


def read_versioned(file: File, shape: type[T], newest: int) -> T:
    """Read a JSON file as `shape`. Its version is read first, since a newer file need not have that shape."""
    version = file.json(_Versioned).format_version
    if version > newest:
        raise NewerFormat(
            f"{file.name} has format version {version}, and this crsbench reads up to {newest}. Upgrade it."
        )
    return file.json(shape)
