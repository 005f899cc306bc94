"""From text to items: titles and ids in rankings, and mentions in responses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from .common.errors import some
from .dbpedia import RESOURCE, label
from .examples import target_counts
from .files.fields import as_known
from .model import MASK, Dataset
from .text import clean, without_year

_CASED_UP_TO = 3  # characters: "It" and "Up" are titles, "it" and "up" are not
_MASKS = re.compile(r"<movie>|__movie__|\[mask\]|\[item\]", re.IGNORECASE)
_WORD = re.compile(r"<http\S+?>|@?\w(?:[\w.-]*\w)?")
_OUTCOMES = {
    "unknown": "not in the catalogue, and a miss",
    "ambiguous": "ambiguous, and taken for the item that is most frequent in training",
    "repeated": "given again within a ranking, and a miss the second time",
}


def mask_titles(text: str, titles: Iterable[str]) -> str:
    """Mask whole-word occurrences of `titles`, in one pass, longest first."""
    patterns = [
        re.escape(title) if len(title) <= _CASED_UP_TO else f"(?i:{re.escape(title)})"
        for title in sorted(filter(None, titles), key=len, reverse=True)
    ]
    return re.sub(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", MASK, text) if patterns else text


def trec_word(id: str) -> str:
    """An id with its white space percent-encoded, since TREC's files are split at white space."""
    return "".join(quote(character) if character.isspace() else character for character in id)


class ItemResolver:
    """Finds the items that names stand for.

    An id wins over a title, and a title as the catalogue has it over one without its year or punctuation.
    """

    def __init__(self, dataset: Dataset) -> None:
        counts = target_counts(dataset.splits["train"])
        self._known: dict[str, list[str]] = {}
        self._exact: dict[str, list[str]] = {}
        self._loose: dict[str, list[str]] = {}
        self._yearless: dict[str, list[str]] = {}
        for item in sorted(dataset.catalogue, key=lambda item: (-counts[item.id], item.id)):
            address = [item.id.strip("<>")] if item.id.startswith(RESOURCE) else []
            self._known |= {form: [item.id] for form in (f"@{item.id}", trec_word(item.id), *address)}
            self._exact.setdefault(item.title.casefold(), []).append(item.id)
            years = re.findall(r"_\((\d{4})_", item.id) if address else []
            for title in dict.fromkeys([item.title, *(f"{label(item.id)} ({year})" for year in years)]):
                self._loose.setdefault(_loose(title), []).append(item.id)
            self._yearless.setdefault(_loose(without_year(item.title)), []).append(item.id)
        self._known |= {item.id: [item.id] for item in dataset.catalogue}
        self._ids = {item.id for item in dataset.catalogue}
        self._has_years = any(without_year(item.title) != item.title for item in dataset.catalogue)
        self.troubles: dict[str, Counter[str]] = {kind: Counter() for kind in _OUTCOMES}
        self.found = 0

    def ranking(self, names: Sequence[str]) -> list[str]:
        """An id for each name. One that is unknown or repeated keeps its place as a miss, so that nothing moves up."""
        ranked: dict[str, None] = {}
        for place, name in enumerate(names, start=1):
            candidates = self._candidates(name)
            free = [id for id in candidates if id not in ranked]
            if trouble := _trouble(candidates, free):
                self.troubles[trouble][name] += 1
            self.found += bool(free)
            ranked[free[0] if free else f"(miss {place}) {name}"] = None
        return list(ranked)

    def notes(self) -> list[str]:
        """A sentence for each kind of name that was not simply one item."""
        return [
            f"{some([*dict(names.most_common())], 'name')} {_OUTCOMES[kind]}: {names.total():,} places."
            for kind, names in self.troubles.items()
            if names
        ]

    def _candidates(self, name: str) -> list[str]:
        name = as_known(name, self._ids)
        if name not in self._known:
            loose = _loose(name)
            found = self._exact.get(clean(name).casefold()) or self._loose.get(loose) or self._yearless.get(loose)
            # Where the catalogue's titles have years, another year is another film.
            undated = None if self._has_years else self._yearless.get(_loose(without_year(name)))
            self._known[name] = found or undated or []
        return self._known[name]


def _trouble(candidates: Sequence[str], free: Sequence[str]) -> str | None:
    if not candidates:
        return "unknown"
    if not free:
        return "repeated"
    return "ambiguous" if len(candidates) > 1 else None


def _loose(title: str) -> str:
    """Only the letters and digits, without case or accents."""
    letters = unicodedata.normalize("NFKD", clean(title).casefold())
    return "".join(filter(str.isalnum, letters)) or letters


class MentionMasker:
    """Turns item ids, and the masks that other systems write, into `MASK`."""

    def __init__(self, dataset: Dataset) -> None:
        ids = [item.id for item in dataset.catalogue]
        self._ids = {*filter(_is_unmistakable, ids), *(f"@{id}" for id in ids)}

    def __call__(self, text: str) -> str:
        return clean(_WORD.sub(self._masked, _MASKS.sub(MASK, clean(text))))

    def _masked(self, word: re.Match[str]) -> str:
        return MASK if word[0] in self._ids else word[0]


def _is_unmistakable(id: str) -> bool:
    """Whether an id can be no word, year or small number, so that it is a mention even without its @."""
    if id.startswith("<"):
        return True
    return re.search(r"\d", id) is not None and (len(id) > 4 or not id.isdigit())
