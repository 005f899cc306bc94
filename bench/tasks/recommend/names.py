"""Rankings that come as names: how they are stored, and what is said of the names that were not simply one item."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ....core.errors import some
from ....datasets.titles.resolver import TitleResolver, resolve_ranking
from ..base import Line

_OUTCOMES = {
    "unknown": "not in the catalogue, and a miss unless dropped",
    "ambiguous": "ambiguous, and taken for the item that is most frequent in training",
    "repeated": "given again within a ranking, and a miss the second time",
}
_SHOWN = 5


def resolved_line(resolver: TitleResolver, names: Sequence[str]) -> Line:
    """`items`, and under `doubts` the kind, name and candidates of each name that was not simply one item."""
    items, doubts = resolve_ranking(resolver, names)
    return {"items": items} | ({"doubts": [[kind, name, list(ids)] for kind, name, ids in doubts]} if doubts else {})


def counted_doubts(lines: Iterable[Line]) -> Counter[tuple[str, str, tuple[str, ...]]]:
    """By kind, name and candidates."""
    return Counter((kind, name, tuple(ids)) for line in lines for kind, name, ids in line.get("doubts", ()))


def doubt_notes(lines: Sequence[Line]) -> list[str]:
    """A sentence for each kind of doubt that the lines have."""
    by_kind: dict[str, Counter[str]] = {kind: Counter() for kind in _OUTCOMES}
    for (kind, name, _), count in counted_doubts(lines).items():
        by_kind[kind][name] += count
    notes = [
        f"{some([*dict(names.most_common())], 'name')} {_OUTCOMES[kind]}: {names.total():,} places."
        for kind, names in by_kind.items()
        if names
    ]
    if any(len(names) > _SHOWN for names in by_kind.values()):
        notes.append("`bench report --unresolved` lists all of those names.")
    return notes
