"""A user's items, graph and filter space."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, get_args

from pydantic import BaseModel, Field, ValidationError

from ...core.errors import InputError, invalid, require_known, some
from ..files.fields import MISSING, Fields, Several, Text, as_known
from ..files.user_file import UserFile
from ..filters import FilterKey, FilterSpace, KeyType, expand, squeezed
from ..intervals import parse_interval
from ..model import LONGEST_ATTRIBUTE, Graph, Item
from ..text import clean
from ..values import is_allowed, read_value

Name = Annotated[Text, Field(min_length=1)]

_DECIMAL_MARKS = {"": "", ".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}


class _Item(Fields):
    other_names = {"id": "item_id item", "title": "name"}
    id: Name
    title: Text = ""


class _Attributes(BaseModel):
    attributes: dict[str, Several]


class _Edge(Fields):
    other_names = {"head": "source subject", "relation": "predicate", "tail": "target object"}
    head: Name
    relation: Name
    tail: Name


class _Key(Fields):
    other_names = {
        "key": "name filter",
        "meaning": "description",
        "unit": "units",
        "minimum": "min",
        "decimal": "decimal_mark decimal_separator",
        "accepted_offers": "accepted_offer offers",
    }
    key: Name
    values: Several = []
    meaning: Text = ""
    domain: Text = ""
    type: Text = ""
    unit: Text = ""
    minimum: Text = ""
    decimal: Text = ""
    accepted_offers: Text = ""


def read_space(file: UserFile, domain: str) -> FilterSpace:
    """A key without values is open."""
    keys: dict[str, FilterKey] = {}
    for where, record in file.records(_Key.names("key"), ["values", "type"]):
        row = file.parse(_Key, where, record)
        name, domain = squeezed(row.key), _filled(row.domain) or domain
        if name in keys:
            raise InputError(f"{where}: key: '{row.key}' is there twice.")
        is_open = not _filled("|".join(row.values))
        values = [] if is_open else [pair.value for pair in expand({name: row.values})]
        if dropped := [value for value in row.values if value and not expand({name: value})]:
            file.note(f"For {name}, {some(dropped, 'value')} taken to mean no preference, and never scored.")
        try:
            keys[name] = _key(name, tuple(values), row)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
    if not keys:
        raise InputError(f"{file.name} lists no key.")
    return FilterSpace(domain, tuple(keys.values()))


def checked_key(key: FilterKey) -> FilterKey:
    """The key with its decimal mark as `.` or `,`. Raises `InputError` if its type is unknown, or does not fit it."""
    require_known("type", [str(key.type)], get_args(KeyType))
    if key.type == "choice" and not key.values:
        raise InputError(f"{key.name} is a choice, so it needs values. For any text, use the type text, name or exact.")
    if key.type != "number" and (key.unit or key.minimum or key.decimal):
        raise InputError(f"{key.name} has a unit, a minimum or a decimal mark, so give it the type number.")
    return replace(key, decimal=_decimal_mark(key.decimal))


def _key(name: str, values: tuple[str, ...], row: _Key) -> FilterKey:
    kind: Any = _filled(row.type).lower() or None
    unit, decimal = _filled(row.unit), _decimal_mark(_filled(row.decimal))
    minimum = _minimum(_filled(row.minimum), unit, decimal)
    offers = read_value(_filled(row.accepted_offers).lower() or "no", FilterKey("", type="boolean"))
    if offers.excluded or not offers.is_allowed:
        raise InputError(f"accepted_offers: it must be yes or no (got {row.accepted_offers!r:.60}).")
    meaning = clean(_filled(row.meaning))
    key = checked_key(FilterKey(name, values, meaning, kind, unit, minimum, decimal, offers.text == "yes"))
    if key.type == "boolean" and (strays := [value for value in values if not is_allowed(value, key)]):
        raise InputError(f"{some(strays, 'value')} neither yes nor no. Give {name} the type choice.")
    return key


def _decimal_mark(cell: str) -> str:
    if cell.lower() not in _DECIMAL_MARKS:
        raise InputError(f"decimal: it must be point or comma, or the mark itself (got {cell!r:.60}).")
    return _DECIMAL_MARKS[cell.lower()]


def _minimum(cell: str, unit: str, decimal: str) -> float:
    interval = parse_interval(cell or "0", unit, None, decimal)
    if interval is None or interval.low is None or interval.low != interval.high:
        raise InputError(f"minimum: it must be a number with one reading, such as -20 or 1000 (got {cell!r:.60}).")
    return float(interval.low)


def read_catalogue(items: UserFile | None, edges: UserFile | None, space: FilterSpace) -> tuple[list[Item], Graph]:
    """Items are the graph's first nodes. Without a graph file, each is linked to its attributes' values."""
    catalogue = _items(items, space) if items else []
    if edges:
        ids = {item.id for item in catalogue}
        records = edges.records(*map(_Edge.names, ("head", "relation", "tail")))
        rows = (edges.parse(_Edge, where, record) for where, record in records)
        triples = [(as_known(row.head, ids), row.relation, as_known(row.tail, ids)) for row in rows]
    else:
        triples = [
            (item.id, key, f"{key}: {value}")
            for item in catalogue
            for key, value, _ in item.attributes
            if len(value) <= LONGEST_ATTRIBUTE
        ]
    nodes, relations = {item.id: item.entity for item in catalogue}, dict[str, int]()
    links = [
        (
            nodes.setdefault(head, len(nodes)),
            relations.setdefault(kind, len(relations)),
            nodes.setdefault(tail, len(nodes)),
        )
        for head, kind, tail in dict.fromkeys(triples)
    ]
    if edges and not any(min(head, tail) < len(catalogue) for head, _, tail in links):
        raise InputError(f"{edges.name} has no edge at an item. Write items there by their ids.")
    source = edges or (None if space.keys else items)
    for kind, names in (("relation", relations), ("node", list(nodes)[len(catalogue) :])):
        if source and (alike := _spelled_alike(names)):
            source.note(f"{some(alike, kind)} spelled in several ways, which count apart. Keep one spelling.")
    return catalogue, Graph(tuple(nodes), len(relations), tuple(links))


def spelling(name: str) -> str:
    """The same for names that differ only in case, spaces, letter width or a final full stop."""
    return squeezed(unicodedata.normalize("NFKC", name)).rstrip(".")


def _spelled_alike(names: Iterable[str]) -> list[str]:
    """`Genre / genre`, for each set of names that have the same `spelling`."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(spelling(name), []).append(name)
    return [" / ".join(group) for group in groups.values() if len(group) > 1]


def _filled(cell: str) -> str:
    """The cell, or an empty text if it holds a word such as `NA`."""
    return "" if cell.lower() in MISSING else cell


def _items(file: UserFile, space: FilterSpace) -> list[Item]:
    items: dict[str, Item] = {}
    for where, record in file.records(_Item.names("id")):
        row = _Item.of(where, record)
        if row.id in items:
            raise InputError(f"{where}: id: '{row.id}' is there twice.")
        nested = row.rest.pop("attributes") if isinstance(row.rest.get("attributes"), dict) else {}
        # A column that is a title and a filter key at once, such as `name`, is both.
        both = {key: value for key, value in record.items() if squeezed(key) in space.by_name}
        try:
            attributes = _Attributes(attributes=row.rest | both | nested).attributes
        except ValidationError as error:
            raise invalid(where, error) from error
        items[row.id] = Item(row.id, clean(row.title) or row.id, len(items), expand(attributes))
    if gaps := [item.id for item in items.values() if any(pair.value in MISSING for pair in item.attributes)]:
        file.note(f"{some(gaps, 'item')} given an attribute such as NA, which counts as a value. Leave a gap empty.")
    if untitled := [item.id for item in items.values() if item.title == item.id and not space.keys]:
        file.note(f"{some(untitled, 'item')} without a title, so the id stands in.")
    return list(items.values())
