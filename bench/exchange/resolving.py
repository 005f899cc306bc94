"""Turns items and masks, as outside systems write them, into ours."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from ...datasets import MASK, Dataset
from ...datasets.dbpedia import RESOURCE, label
from ...datasets.errors import some
from ...datasets.examples import target_counts
from ...datasets.fields import as_known
from ...datasets.text import clean, without_year
from ...metrics.recommend import STORED_DEPTH
from .exporting import trec_word

_MASKS = re.compile(r"<movie>|__movie__|\[mask\]|\[item\]", re.IGNORECASE)
_WORD = re.compile(r"<http\S+?>|@?\w(?:[\w.-]*\w)?")


def _loose(title: str) -> str:
    letters = unicodedata.normalize("NFKD", clean(title).casefold())
    return "".join(filter(str.isalnum, letters)) or letters


class Items:
    """An id wins over a title, and a title as the catalogue has it over one without its year or punctuation."""

    def __init__(self, dataset: Dataset) -> None:
        counts = target_counts(dataset.splits["train"])
        ids, exact, loose, yearless = ({} for _ in range(4))  # type: ignore[var-annotated]
        for item in sorted(dataset.catalogue, key=lambda item: (-counts[item.id], item.id)):
            address = [item.id.strip("<>")] if item.id.startswith(RESOURCE) else []
            ids |= {form: [item.id] for form in (f"@{item.id}", trec_word(item.id), *address)}
            exact.setdefault(item.title.casefold(), []).append(item.id)
            year = re.findall(r"_\((\d{4})_", item.id) if address else []
            for title in dict.fromkeys([item.title, *(f"{label(item.id)} ({each})" for each in year)]):
                loose.setdefault(_loose(title), []).append(item.id)
            yearless.setdefault(_loose(without_year(item.title)), []).append(item.id)
        self._known: dict[str, list[str]] = ids | {item.id: [item.id] for item in dataset.catalogue}
        self._ids = {item.id for item in dataset.catalogue}
        self._exact, self._loose, self._yearless = exact, loose, yearless
        self._has_years = any(without_year(item.title) != item.title for item in dataset.catalogue)
        self.troubles: dict[str, Counter[str]] = {kind: Counter() for kind in ("unknown", "ambiguous", "repeated")}
        self.found = 0

    def ranking(self, names: Sequence[str]) -> list[str]:
        """A name that is unknown or repeated keeps its place, as a miss, so that nothing moves up."""
        ranked: dict[str, None] = {}
        for place, name in enumerate(names[:STORED_DEPTH]):
            candidates = self._candidates(name)
            free = [id for id in candidates if id not in ranked]
            if (
                trouble := "unknown"
                if not candidates
                else "repeated"
                if not free
                else "ambiguous" * (len(candidates) > 1)
            ):
                self.troubles[trouble][name] += 1
            self.found += bool(free)
            ranked[free[0] if free else f"(miss {place + 1}) {name}"] = None
        return list(ranked)

    def notes(self) -> list[str]:
        outcomes = {
            "unknown": "not in the catalogue, and a miss",
            "ambiguous": "ambiguous, and taken for the item that is most frequent in training",
            "repeated": "given again within a ranking, and a miss the second time",
        }
        return [
            f"{some([*dict(names.most_common())], 'name')} {outcomes[kind]}: {names.total():,} places."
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


class Masks:
    def __init__(self, dataset: Dataset) -> None:
        ids = [item.id for item in dataset.catalogue]
        # Without its @, an id is masked only if it can be no word, year or small number.
        telling = [
            id for id in ids if id.startswith("<") or (re.search(r"\d", id) and (len(id) > 4 or not id.isdigit()))
        ]
        self._ids = {*telling, *(f"@{id}" for id in ids)}

    def __call__(self, text: str) -> str:
        return clean(_WORD.sub(self._masked, _MASKS.sub(MASK, clean(text))))

    def _masked(self, word: re.Match[str]) -> str:
        return MASK if word[0] in self._ids else word[0]
