"""Finds the items that titles and ids stand for."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from ..dbpedia import RESOURCE
from ..examples import target_counts
from ..files.fields import as_known
from ..model import Dataset, TrainingData
from ..text import clean
from . import entries
from .keys import MOST_YEARS_OFF, bare_title, keys, words, year_of
from .vocabulary import MAKERS

Cause = Literal["unknown", "ambiguous", "repeated"]

UNKNOWN, REPEATED = "(miss ", "(repeat "
"""How a place in a stored ranking starts that holds no item."""
_UNDATED = 1.5
"""The years that an item without a year counts as being off, so that it comes after one that is a year off."""
_REMEMBERED = 2**16
_INCHES = re.compile(r"(?<=\d)(?:[\"”″]|[- ]?inch(?:es)?\b)", re.IGNORECASE)


class UnresolvedName(NamedTuple):
    """A name that was not simply one item."""

    kind: Cause
    name: str
    candidates: Sequence[str]


class NoList(list[str]):
    """What `titles_in` gives for a reply that has no list. It is empty, and keeps the reply for reports."""

    def __init__(self, reply: str) -> None:
        super().__init__()
        self.reply = reply

    def __getitem__(self, place: Any) -> Any:
        """Its first k entries are no list either."""
        return self if isinstance(place, slice) else super().__getitem__(place)


def is_miss(place: object) -> bool:
    """Whether a place of a resolved ranking holds an unknown or a repeated name, and no item."""
    return isinstance(place, str) and place.startswith((UNKNOWN, REPEATED))


def missed_name(place: str) -> str:
    """The name that was given in a place for which `is_miss` holds."""
    return place.partition(") ")[2]


def trec_word(id: str) -> str:
    """An id with its white space percent-encoded, since TREC's files are split at white space."""
    return "".join(quote(character) if character.isspace() else character for character in id)


class _Index:
    """The items by their other ids, by their whole titles and by each of `_keys`, the most frequent first."""

    def __init__(self, data: TrainingData | Dataset) -> None:
        counts = target_counts(data.splits["train"] if isinstance(data, Dataset) else data.train)
        self.ids: dict[str, str] = {}
        self.whole: dict[str, list[str]] = {}
        self.by_key: tuple[dict[str, list[str]], ...] = ({}, {}, {}, {})
        self.years = {item.id: year_of(item) for item in data.catalogue}
        self.attributes = {item.id: item.attributes for item in data.catalogue}
        for item in sorted(data.catalogue, key=lambda item: (-counts[item.id], item.id)):
            address = [item.id.strip("<>")] if item.id.startswith(RESOURCE) else []
            self.ids |= dict.fromkeys((f"@{item.id}", trec_word(item.id), *address), item.id)
            self.whole.setdefault(item.title.casefold(), []).append(item.id)
            for looseness, key in _keys(bare_title(item)):
                self.by_key[looseness].setdefault(key, []).append(item.id)
        self.ids |= {item.id: item.id for item in data.catalogue}


class TitleResolver:
    """Finds the catalogue's items by their titles, as people and LLMs write them.

    List marks, Markdown, quotes, case, punctuation, an article, `&`, accents, numerals and a reason after the title
    make no difference. A year picks among namesakes, and one that is more than a year off means another item. A title
    that is only similar is never taken. An item's id is found too, and wins over a title.

    Args:
        data: What `fit` is given, or a dataset. Of namesakes, the most frequent in its training dialogues comes first.
    """

    def __init__(self, data: TrainingData | Dataset) -> None:
        self._data = data
        self.ids = frozenset(item.id for item in data.catalogue)
        self._remembered = lru_cache(_REMEMBERED)(self._candidates)

    @cached_property
    def _index(self) -> "_Index":
        """It is made for the first name that is no id."""
        return _Index(self._data)

    def find(self, title: str) -> str | None:
        """Find one item.

        Args:
            title: Such as `1. **Heat** (1995) - a tense thriller`.

        Returns:
            The item's id, or None if the catalogue lacks it.
        """
        return next(iter(self.candidates(title)), None)

    def candidates(self, title: str) -> Sequence[str]:
        """Return the ids of all items that fit `title` equally well, the most frequent in training first."""
        return self._remembered(title)

    def titles_in(self, reply: str) -> list[str]:
        """Find the list that answers in an LLM's reply: in Markdown, in JSON, on plain lines or in sentences.

        Args:
            reply: The whole text. Reasoning, details, questions and what the customer already likes are passed over.

        Returns:
            The entries in order, known or not, for `Ranking(titles=...)`. It is empty if the reply has no list, and a
            ranking that is made of it then counts as a bad reply.
        """
        from . import lists  # most commands read no reply, and need not compile its patterns

        return lists.entries(reply, lambda entry: bool(self.candidates(entry))) or NoList(reply)

    def _candidates(self, name: str) -> Sequence[str]:
        if id := self._index.ids.get(as_known(name, self._index.years)):
            return (id,)
        whole = self._index.whole.get(clean(name).casefold(), [])
        if len(whole) == 1 and name.rstrip().endswith(")"):
            return whole
        for title, year, dropped, note in entries.readings(name):
            if title.startswith("@") and title in self._index.ids and not dropped:
                return (self._index.ids[title],)
            ids = self._dated(title, year) if title else []
            if ids and note and tuple(words(note)) not in self._makers:
                dropped = [*dropped, note]
            if ids and dropped:
                ids = [id for id in ids if self._are_attributes(dropped, id)]
            if ids:
                return ids
        return whole

    @cached_property
    def _makers(self) -> set[tuple[str, ...]]:
        """The words of each author, director, brand or the like in the catalogue."""
        pairs = {pair for attributes in self._index.attributes.values() for pair in attributes}
        return {tuple(words(pair.value)) for pair in pairs if pair.key.lower() in MAKERS}

    def _are_attributes(self, texts: Sequence[str], id: str) -> bool:
        """Whether each is the item's author, brand or the like, or that one's last word, and so no subtitle."""
        values = [words(pair.value) for pair in self._index.attributes[id]]
        forms = {"".join(form) for value in values for form in (value, value[-1:])}
        return all("".join(words(text)) in forms for text in texts)

    def _dated(self, title: str, year: int | None) -> list[str]:
        """The namesakes with the nearest year and, of those, the closest spelling."""
        fits: dict[str, tuple[float, int]] = {}
        for looseness, key in _keys(title):
            for id in self._index.by_key[looseness].get(key, ()):
                released = self._index.years[id]
                if year is None or released is None:
                    fits.setdefault(id, (_UNDATED, looseness))
                elif abs(released - year) <= MOST_YEARS_OFF:
                    fits.setdefault(id, (abs(released - year), looseness))
        best = min(fits.values(), default=None)
        return [id for id, fit in fits.items() if fit == best]


def _keys(title: str) -> Iterator[tuple[int, str]]:
    """A title's keys, each with its looseness. The loosest is the same for `65"` and `65-inch`."""
    forms = keys(title)
    yield from enumerate(forms)
    if _INCHES.search(title):
        yield len(forms), keys(_INCHES.sub(" inch ", title))[-1]


def resolve_ranking(resolver: TitleResolver, names: Sequence[str]) -> tuple[list[str], list[UnresolvedName]]:
    """An id for each name. One that is unknown or repeated keeps its place as a miss, so that nothing moves up."""
    if len(resolver.ids.intersection(names)) == len(names):
        return list(names), []
    ranked: dict[str, None] = {}
    unresolved = []
    for place, name in enumerate(names, start=1):
        candidates = resolver.candidates(name)
        free = [id for id in candidates if id not in ranked]
        if len(candidates) == len(free) == 1:
            ranked[free[0]] = None
            continue
        title = entries.shown(name) or name
        if free:
            ranked[free[0]] = None
            unresolved.append(UnresolvedName("ambiguous", title, candidates))
        else:
            ranked[f"{REPEATED if candidates else UNKNOWN}{place}) {title}"] = None
            unresolved.append(UnresolvedName("repeated" if candidates else "unknown", title, candidates))
    return list(ranked), unresolved
