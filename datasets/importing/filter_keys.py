"""Proposes the rows of a `filters` file, from a tool's JSON schema or calls, or from a catalogue's attributes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..files.fields import MISSING, field_texts, plain
from ..filters import YES_OR_NO, KeyType, squeezed
from ..intervals import parse_interval
from ..model import LONGEST_ATTRIBUTE, Item
from ..own.parts import decoded
from ..text import clean

_SCHEMA_FIELDS = ("parameters", "input_schema", "inputSchema")
_DEEPEST = 8
_NO_FILTERS = {
    *("query", "q", "searchquery", "searchterm", "keywords", "limit", "maxresults", "topk", "k", "n", "count"),
    *("page", "pagesize", "perpage", "offset", "cursor", "sort", "sortby", "sortorder", "order", "orderby"),
    *("userid", "sessionid", "locale", "url", "link", "image", "imageurl", "description", "sku", "ean", "gtin"),
}
"""Arguments and attributes that are usual, and that no customer filters by."""
_BOUNDS = {"min", "max", "minimum", "maximum", "gte", "lte", "gt", "lt", "from", "to"}
_MOST_CHOICES = 50
_AMOUNT = re.compile(r"-?\d[\d.,]*\s?(\D{0,8})")


class Key(NamedTuple):
    """A row of the file."""

    key: str
    type: KeyType
    values: Sequence[str] = ()
    unit: str = ""
    meaning: str = ""


class ProposedKeys(NamedTuple):
    keys: list[Key]
    left_out: list[str]

    @property
    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(Key._fields)
        writer.writerows(key._replace(values="|".join(key.values)) for key in self.keys)
        return text.getvalue()


def tool_schema(definitions: Any, tool: str | None) -> dict[str, Any] | None:
    """The schema of the tool's arguments, wherever `definitions` has it. Without a name, that of the only tool."""
    schemas = [schema for name, schema in _tools(definitions, _DEEPEST) if tool in (None, name)]
    if schemas:
        return schemas[0] if tool or len(schemas) == 1 else None
    return definitions if isinstance(definitions, dict) and "properties" in definitions else None


def keys_of_schema(schema: Mapping[str, Any]) -> ProposedKeys:
    """A key for each argument or, if there is an argument `filters`, for each of its fields."""
    arguments = _properties(_forms(schema, schema))
    arguments = _properties(_forms(arguments.get("filters"), schema)) or arguments
    return _proposed({name: _argument_key(name, _forms(part, schema)) for name, part in arguments.items()})


def keys_of_calls(examples: Mapping[str, Any], described: Sequence[Key]) -> ProposedKeys:
    """A key for each filter that a call had, with the type of its example unless it is among the `described`."""
    known = {key.key: key for key in described}
    return _proposed({name: known.get(name) or Key(name, _type_of(value)) for name, value in examples.items()})


def _type_of(value: Any) -> KeyType:
    if isinstance(value, list) and value:
        return _type_of(value[0])
    if isinstance(value, bool):
        return "boolean"
    is_range = isinstance(value, dict) and not _BOUNDS.isdisjoint(map(plain, value))
    return "number" if is_range or isinstance(value, int | float) else "text"


def keys_of_catalogue(catalogue: Sequence[Item], examples: Mapping[str, Any]) -> ProposedKeys:
    """A key for each attribute that is a number, or whose values are shared by items, and for the calls' filters."""
    values: dict[str, Counter[str]] = {}
    for item in catalogue:
        for name, value, _ in item.attributes:
            if value not in MISSING:
                values.setdefault(name, Counter())[value] += 1
    keys = {name: _attribute_key(name, counts) for name, counts in values.items()}
    called = {squeezed(name): Key(name, _type_of(value)) for name, value in examples.items()}
    return _proposed(keys | {name: keys.get(name) or key for name, key in called.items()})


def _proposed(keys: Mapping[str, Key | None]) -> ProposedKeys:
    kept = {name: key for name, key in keys.items() if key and plain(name) not in _NO_FILTERS}
    return ProposedKeys(list(kept.values()), [name for name in keys if name not in kept])


def _tools(value: Any, depth: int) -> Iterator[tuple[Any, dict[str, Any]]]:
    value = decoded(value)
    if isinstance(value, dict) and "name" in value:
        schemas = (decoded(value.get(field)) for field in _SCHEMA_FIELDS)
        yield from ((value["name"], schema) for schema in schemas if isinstance(schema, dict))
    if depth and isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _tools(inner, depth - 1)


def _forms(schema: Any, root: Mapping[str, Any], depth: int = _DEEPEST) -> list[Mapping[str, Any]]:
    """The schema, and all that a value of it, or an element of such a list, may also be described by."""
    if not isinstance(schema, Mapping) or not depth:
        return []
    inner = [schema.get("items"), *(part for word in ("anyOf", "oneOf", "allOf") for part in _list(schema.get(word)))]
    if isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for name in reference.split("/")[1:]:
            target = target.get(name) if isinstance(target, Mapping) else None
        inner.append(target)
    return [schema, *(form for part in inner for form in _forms(part, root, depth - 1))]


def _properties(forms: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    given = (form.get("properties") for form in forms)
    return {name: part for properties in given if isinstance(properties, Mapping) for name, part in properties.items()}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _argument_key(name: str, forms: Sequence[Mapping[str, Any]]) -> Key | None:
    types = {str(kind).lower() for form in forms for kind in _list(form.get("type"))}
    listed = [value for form in forms for value in (*_list(form.get("enum")), *_list(form.get("const")))]
    values = [text for text in dict.fromkeys(field_texts(listed)) if text]
    meaning = clean(str(next((form["description"] for form in forms if form.get("description")), "")))
    fields = {plain(field) for field in _properties(forms)}
    if "boolean" in types:
        return Key(name, "boolean", meaning=meaning)
    if types & {"number", "integer"} or fields & _BOUNDS:
        return Key(name, "number", meaning=meaning)
    if values:
        return Key(name, "choice", values, meaning=meaning)
    return Key(name, "text", meaning=meaning) if "string" in types else None


def _attribute_key(name: str, counts: Counter[str]) -> Key | None:
    if YES_OR_NO.issuperset(counts):
        return Key(name, "boolean")
    amounts = [_AMOUNT.fullmatch(value) for value in counts]
    if all(amounts) and len(units := {amount[1].strip() for amount in amounts if amount}) == 1:
        unit = units.pop()
        if all(any(parse_interval(value, unit, None, mark) for mark in ".,") for value in counts):
            return Key(name, "number", unit=unit)
    if max(map(len, counts)) > LONGEST_ATTRIBUTE or len(counts) == counts.total() > _MOST_CHOICES:
        return None
    return Key(name, "choice", sorted(counts)) if len(counts) <= _MOST_CHOICES else Key(name, "text")
