"""Fields as people write them in JSON and in spreadsheets: names in any case, numbers for text, lists in one cell."""

import math
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

import jiter
from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from ..common.errors import invalid

MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
"""How R, pandas, Excel and databases write an empty cell, in lower case."""
_WHOLE_NUMBER = re.compile(r"-?\d+([.,]0+)?|\d(\.\d{1,4})?e\+(0[5-9]|1[0-4])")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's or field's name, whatever its case, spaces and underscores."""
    return "".join(filter(str.isalnum, name.casefold()))


def as_known(text: str, known: Container[str]) -> str:
    """The form of a whole number that is among `known`, or else `text`.

    pandas writes 12 as `12.0` in a column that has gaps, and R writes 100000 as `1e+05`. Excel's `1.2E+07` is
    rounded, and may stand for another number, so it stays as it is.
    """
    if text in known or not _WHOLE_NUMBER.fullmatch(text):
        return text
    whole = str(int(float(text))) if "e" in text else re.split("[.,]", text)[0]
    return next((form for form in (whole, f"{whole}.0") if form in known), text)


def parse_json(text: str) -> Any:
    """Raises `ValueError`, also for a key that is there twice, since one of its values would be lost."""
    return jiter.from_json(text.encode(), catch_duplicate_keys=True)


def _or_none(value: object) -> object:
    """None for an empty cell."""
    text = _text(value)
    return None if isinstance(text, str) and (not text or text.lower() in MISSING) else value


def _text(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and math.isnan(value):
        return ""
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip()
    return "" if value is None else value


def _several(value: object) -> object:
    """`a|b`, or a JSON list."""
    if isinstance(value, str) and value.lstrip().startswith("[") and value.rstrip().endswith("]"):
        try:
            return parse_json(value)
        except ValueError as error:
            raise ValueError(f"it looks like a list, and is not JSON ({error}). Write a|b instead.") from error
    text = _text(value)
    return [part for part in text.split("|") if part.strip()] if isinstance(text, str) else text


def _filters(value: object) -> object:
    """`ram=8gb|16gb; os=linux`, or a JSON object."""
    if _or_none(value) is None:
        return None
    if not isinstance(value, str):
        return value
    if value.strip().startswith("{"):
        return parse_json(value)
    filters: dict[str, str] = {}
    for key, equals, values in (part.partition("=") for part in value.split(";") if part.strip()):
        if not equals:
            raise ValueError(f"'{key.strip()[:40]}' is not key=value.")
        filters[key.strip()] = f"{filters.get(key.strip(), '')}|{values}"
    return filters


Text = Annotated[str, BeforeValidator(_text)]
Position = Annotated[int | None, BeforeValidator(_or_none)]
Several = Annotated[list[Text], BeforeValidator(_several)]
Filters = Annotated[dict[str, Several] | None, BeforeValidator(_filters)]


class Fields(BaseModel):
    """One record of a user's file."""

    other_names: ClassVar[Mapping[str, str]] = {}
    """Further names for fields, separated by spaces."""
    rest: dict[str, Any] = {}
    """The fields that are none of the known ones."""

    @classmethod
    def names(cls, field: str) -> list[str]:
        return [field, *cls.other_names.get(field, "").split()]

    @classmethod
    def holds(cls, field: str, record: Iterable[str]) -> bool:
        """Whether a record has the field, under one of its names."""
        return not {*map(plain, cls.names(field))}.isdisjoint(map(plain, record))

    @classmethod
    def lookup(cls, field: str, record: Mapping[str, Any]) -> Any:
        """What a record has under one of the field's names, or None."""
        return next((value for name, value in record.items() if cls.holds(field, [name])), None)

    @classmethod
    def of(cls, where: str, record: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(record)
        except ValidationError as error:
            raise invalid(where, error) from error

    @model_validator(mode="before")
    @classmethod
    def _renamed(cls, record: Any) -> Any:
        if not isinstance(record, Mapping):
            return record
        given = {plain(name): name for name in record}
        found = {}
        for field in cls.model_fields.keys() - {"rest"}:
            present = [given[key] for key in map(plain, cls.names(field)) if key in given]
            if present:
                found[field] = present[0]
        rest = {name: value for name, value in record.items() if name not in found.values()}
        return {field: record[name] for field, name in found.items()} | {"rest": rest}
