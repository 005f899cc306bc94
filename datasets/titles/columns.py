"""Which field of a table's rows, or of JSON objects, holds the titles."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from .cues import OFFER, is_aside, is_taste_column
from .entries import IsKnown
from .keys import words
from .prose import names_in
from .vocabulary import is_label, is_title_field

Row = Mapping[str, str]

_BRANDS = frozenset(("brand", "make", "manufacturer"))
_MORE_OF_A_NAME = frozenset(("subtitle", "variant", "edition"))
_SPECIFICATIONS = frozenset(("model", "size", "capacity", "storage", "memory", "color", "colour"))
_YEARS = frozenset(("year", "released"))
_RANKS = frozenset(("rank", "position"))
_MOST_COLUMNS, _MOST_SPECIFICATIONS = 20, 3
"""No more columns than these are tried, which keeps a wide table quick to read."""
_YEAR = re.compile(r"\W*(\d{4})\W*")


def titles_of(rows: Sequence[Row], is_known: IsKnown) -> list[str]:
    """An entry for each row, by its rank if it has one. There are none if no column holds titles.

    A column whose name says that it holds titles comes before any other, whatever the catalogue knows of those.
    """
    rows = [dict(islice(row.items(), _MOST_COLUMNS)) for row in rows]
    ranks = [_cell(row, _RANKS) for row in rows]
    if all(rank.isdecimal() and len(rank) <= len(str(len(rows))) + 1 for rank in ranks):
        rows = [row for _, row in sorted(zip(map(int, ranks), rows, strict=True), key=lambda pair: pair[0])]
    names = list(dict.fromkeys(name for row in rows for name in row))[:_MOST_COLUMNS]
    names = [name for name in names if not is_aside(name) and not is_taste_column(name)]
    named = [name for name in names if is_title_field(name)]
    columns = [[entry for row in rows for entry in _entries(row, name, is_known)] for name in named or names]
    if named:
        return max(columns, key=lambda column: sum(map(is_known, column)))
    headings = list(rows[0])[1:]  # a comparison may have a column for each item
    offered = next((column for name, column in zip(names, columns, strict=True) if OFFER.search(name)), [])
    return next((column for column in [*columns, headings] if any(map(is_known, column))), offered)


def _entries(row: Row, name: str, is_known: IsKnown) -> list[str]:
    """A cell has one title. Under a name in the plural it may have several, and in a row of its own, a genre."""
    entry = _entry(row, name, is_known)
    if is_known(entry):
        return [entry]
    if is_label(entry) and len(row) > 1 and sum(map(bool, row.values())) == 1:
        return []
    series = names_in(entry, is_known) if name.endswith("s") else []
    return series if len(series) > 1 else [entry]


def _entry(row: Row, name: str, is_known: IsKnown) -> str:
    title = row.get(name, "").strip()
    if not title or words(name)[-1:] == ["id"]:
        return title
    if title.isdecimal():
        title = f'"{title}"'  # it is no id
    if more := _cell(row, _MORE_OF_A_NAME):
        title = f"{title} {more}".replace("*", "")
    year = _YEAR.fullmatch(_cell(row, _YEARS))
    forms = [f"{form} ({year[1]})" if year else form for form in _full_names(row, title)]
    return next(filter(is_known, forms), forms[-1])


def _full_names(row: Row, title: str) -> Iterator[str]:
    """A product's brand, model and size may have columns of their own. The title alone comes last."""
    brand = _cell(row, _BRANDS)
    sizes = [cell for name, cell in row.items() if not _SPECIFICATIONS.isdisjoint(words(name)) and cell != title]
    del sizes[_MOST_SPECIFICATIONS:]
    for size in dict.fromkeys([" ".join(sizes), *sizes, ""]):
        for start in dict.fromkeys([brand, ""]):
            yield f"{start} {title} {size}".strip()


def _cell(row: Row, names: frozenset[str]) -> str:
    return next((cell for name, cell in row.items() if not names.isdisjoint(words(name))), "")
