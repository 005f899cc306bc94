"""Fields as people write them in JSON and in spreadsheets: names in any case, numbers for text, lists in one cell."""

import math
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, Self, get_args

import jiter
from pydantic import BaseModel, BeforeValidator, SkipValidation, ValidationError, model_validator

from ...core.errors import invalid
from .printed import printed_list

MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
"""How R, pandas, Excel and databases write an empty cell, in lower case."""
_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_PADDED = re.compile(r"(?<!\d)([1-9]\d{0,2}\.\d{3})0(?!\d)")
_WHOLE_NUMBER = re.compile(r"(?![1-9]\d{0,2}[.,]000$)-?\d+([.,]0+)?|\d(\.\d{1,4})?e\+(0[5-9]|1[0-4])")
_SIGNS = {
    **dict.fromkeys(("min", "minimum", "gte", "ge", "from"), ">="),
    **dict.fromkeys(("max", "maximum", "lte", "le", "to"), "<="),
    **{"gt": ">", "lt": "<", "eq": "="},
}
_EXCLUSIONS = ("not", "exclude", "ne", "neq", "nin")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's or field's name, whatever its case, spaces and underscores."""
    return "".join(filter(str.isalnum, name.casefold()))


def as_known(text: str, known: Container[str]) -> str:
    """The form of a whole number that is among `known`, or else `text`.

    pandas writes 12 as `12.0` in a column that has gaps, and R writes 100000 as `1e+05`. Excel's `1.2E+07` is
    rounded, and may stand for another number, so it stays as it is. So does `12.000`, which may be twelve thousand.
    """
    if text in known or not _WHOLE_NUMBER.fullmatch(text):
        return text
    whole = str(int(float(text))) if "e" in text else re.split("[.,]", text)[0]
    return next((form for form in (whole, f"{whole}.0") if form in known), text)


def padded(number: str) -> str:
    """A number with a decimal point, in a form that has one reading: `1.1250` for `1.125`, which might be 1125."""
    return f"{number}0" if _THREE_DECIMALS.fullmatch(number) else number


def unpadded(text: str) -> str:
    """The text, without the zeros that `padded` has added to its numbers."""
    return _PADDED.sub(r"\1", text)


def parse_json(text: str) -> Any:
    """Parse JSON. Raises `ValueError`, also for a key that is there twice, since one of its values would be lost."""
    return jiter.from_json(text.encode(), catch_duplicate_keys=True)


def _or_none(value: object) -> object:
    """The value, or None for a cell that is empty or holds a word such as `NA`."""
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
    """`a|b`, a JSON list, or a list as Python prints it."""
    if isinstance(value, str) and value.lstrip().startswith("[") and value.rstrip().endswith("]"):
        try:
            return parse_json(value)
        except ValueError as error:
            if (printed := printed_list(value)) is not None:
                return printed
            raise ValueError(f"it looks like a list, and is not JSON ({error}). Write a|b instead.") from error
    if isinstance(value, str) and value.lstrip().startswith(("('", '("')) and (printed := printed_list(value)):
        return printed
    text = _text(value)
    return [part for part in text.split("|") if part.strip()] if isinstance(text, str) else text


def field_texts(value: object) -> list[str]:
    """A plain value, or each one of a list, as text."""
    return [str(_text(part)) for part in (value if isinstance(value, list) else [value])]


def value_texts(value: object) -> list[str]:
    """A filter's values as JSON can have them: text, a number, true or false, bounds such as `{"min": 8}`, or a list.

    Raises `ValueError` for anything else.
    """
    if isinstance(value, list | tuple | set | frozenset):
        return [text for part in value for text in value_texts(part)]
    if isinstance(value, Mapping):
        return _object_texts({plain(str(name)): part for name, part in value.items() if part is not None})
    text = _text(value)
    if not isinstance(text, str):
        raise ValueError("a value is text, a number, or a list of those.")
    return [padded(text) if isinstance(value, float) else text]


def _object_texts(given: dict[str, Any]) -> list[str]:
    """Read `{"min": 8, "max": 16, "unit": "GB"}`, `{"op": "<=", "value": 8}`, `{"value": 8}` or `{"not": 8}`."""
    unit = "".join(f" {given.pop(name)}" for name in ("unit", "units", "currency") if name in given).rstrip()
    operator = str(given.pop("op", None) or given.pop("operator", None) or "")
    signed = []
    for name, part in given.items():
        is_value = name in ("value", "values", "amount", "in")
        word = plain(operator) if is_value else name
        if word in _EXCLUSIONS:
            sign = "!"
        elif word in _SIGNS:
            sign = _SIGNS[word]
        elif is_value:
            sign = operator
        else:
            raise ValueError(f"'{name[:40]}' is no bound. Use min, max, gt, lt, value, unit, currency or not.")
        signed += [(sign, text + unit) for text in value_texts(part) if text]
    bounds = [sign + text for sign, text in signed if sign.startswith(("<", ">"))]
    others = [text if sign in ("=", "==") else sign + text for sign, text in signed if not sign.startswith(("<", ">"))]
    return [" ".join(bounds), *others] if bounds else others


def _values(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r'\s*\{\s*".*\}\s*', value):
        value = parse_json(value)
    elif isinstance(value, str) and re.fullmatch(r"\s*\{'[^\"]*\}\s*", value):  # as pandas writes an object
        value = parse_json(value.replace("'", '"').replace(": None", ": null"))
    several = [value] if isinstance(value, float) and not math.isnan(value) else _several(value)
    return value_texts(several) if isinstance(several, list | Mapping) else several


def _filters(value: object) -> object:
    """`ram=8gb|16gb; os=linux`, or a JSON object."""
    if _or_none(value) is None:
        return None
    if not isinstance(value, str):
        return value
    if value.strip().startswith("{"):
        return parse_json(value)
    filters: dict[str, str] = {}
    for key, equals, values in (_with_equals(part).partition("=") for part in value.split(";") if part.strip()):
        if not equals:
            raise ValueError(f"'{key.strip()[:40]}' is not key=value.")
        filters[key.strip()] = f"{filters.get(key.strip(), '')}|{values}"
    return filters


def _with_equals(pair: str) -> str:
    """`price<=500` as `price=<=500`, and `brand!=x` as `brand=!=x`."""
    return re.sub(r"^([^=<>!≤≥]+)(?=[<>≤≥]|!=)", r"\1=", pair)


Text = Annotated[str, BeforeValidator(_text)]
Position = Annotated[int | None, BeforeValidator(_or_none)]
Several = Annotated[list[Text], BeforeValidator(_several)]
Values = Annotated[list[Text], BeforeValidator(_values)]
Filters = Annotated[dict[str, Values] | None, BeforeValidator(_filters)]


class Fields(BaseModel):
    """One record of a user's file."""

    other_names: ClassVar[Mapping[str, str]] = {}
    """Further names for fields, separated by spaces."""
    rest: dict[str, Any] = {}
    """The fields that are none of the known ones."""
    written: SkipValidation[dict[str, str]] = {}

    @classmethod
    def names(cls, field: str) -> list[str]:
        return [field, *cls.other_names.get(field, "").split()]

    @classmethod
    def holds(cls, field: str, record: Iterable[str]) -> bool:
        """Whether a record has the field, under one of its names."""
        return not _plain_names(cls, field).isdisjoint(map(plain, record))

    @classmethod
    def lookup(cls, field: str, record: Mapping[str, Any]) -> Any:
        """What a record has under one of the field's names, or None."""
        return next((value for name, value in record.items() if cls.holds(field, [name])), None)

    @classmethod
    def of(cls, where: str, record: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(record)
        except ValidationError as error:
            raise invalid(where, error, lambda place: cls._as_written(place, record)) from error

    @classmethod
    def _as_written(cls, place: Sequence[str | int], record: Any) -> list[str | int]:
        """The path to a field, with the names that the record has for it and for those around it."""
        field, *inner = place or ("",)
        if not isinstance(record, Mapping) or field not in cls.model_fields:
            return list(place)
        name = _written_names(cls, tuple(record)).get(str(field)) or cls.usual_name(str(field), record)
        kind = next(iter(get_args(cls.model_fields[str(field)].annotation)), None)
        if len(inner) > 1 and isinstance(kind, type) and issubclass(kind, Fields):
            inner[1:] = kind._as_written(inner[1:], record[name][inner[0]])
        return [name, *inner]

    @classmethod
    def usual_name(cls, field: str, record: Iterable[str]) -> str:
        """What a record of this kind would call a field that it lacks."""
        return field

    @classmethod
    def name_in(cls, record: Iterable[str], field: str) -> str:
        """What a record that has not been validated calls the field."""
        return _written_names(cls, tuple(record)).get(field, field)

    def name_of(self, field: str) -> str:
        """What the record calls the field."""
        return self.written.get(field, field)

    @model_validator(mode="before")
    @classmethod
    def _renamed(cls, record: Any) -> Any:
        if not isinstance(record, Mapping):
            return record
        written = _written_names(cls, tuple(record))
        rest = {name: value for name, value in record.items() if name not in written.values()}
        return {field: record[name] for field, name in written.items()} | {"rest": rest, "written": written}


@cache
def _plain_names(shape: type[Fields], field: str) -> frozenset[str]:
    return frozenset(map(plain, shape.names(field)))


@lru_cache(maxsize=1024)
def _written_names(shape: type[Fields], names: tuple[str, ...]) -> dict[str, str]:
    """For each of the shape's fields that a record with these names has, its name there."""
    given = {plain(name): name for name in names}
    written = {}
    for field in shape.model_fields.keys() - {"rest", "written"}:
        present = [given[key] for key in map(plain, shape.names(field)) if key in given]
        if present:
            written[field] = present[0]
    return written
