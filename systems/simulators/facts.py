"""What a customer knows of the item that they want. None of it gives the title away."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ...datasets import Item, TrainingData
from ...datasets.dbpedia import RESOURCE
from ...datasets.linking import spoken_name
from ...datasets.model import LONGEST_ATTRIBUTE, neighbours
from ...datasets.text import without_year
from ...datasets.titles.keys import bare_title
from .giveaways import Names, is_phrase

WITHHOLDING_VERSION = 1
"""Raise it when other facts would be withheld."""

_BLANK = "..."
_MOST_NAMESAKES = 5
"""A value that more items have is a category, and the name of none."""
_TITLE_KEY = re.compile(
    r"(?!subtitles).*(?:title|titel|titre|titulo|slug|handle).*|a\.?k\.?a\.?s?|alias(?:es)?|(?:also_?)?known_?as"
    r"|(?:(?:orig|original|alt|alternative|alternate|other|english|native|local|short|full|display|product|item)[_-]?)?"
    r"names?(?:[_-][a-z]{2})?"
)
_ID_KEY = re.compile(
    r"(?:.*[_-]|imdb|tmdb|movie|item|product|external|uu|gu)?id|sku|isbn[_-]?\d*|asin|ean|upc|gtin|doi"
)
_ADDRESS = re.compile(r"://|\.(?:jpe?g|png|gif|webp|svg|avif|html?|pdf|epub|mp[34])\b", re.IGNORECASE)
_BETWEEN_PARTS = re.compile(r"[:()\[\]]| [-\u2013\u2014/] ")
_OTHER_TITLE = re.compile(r"\(?\ba\.?k\.?a\b\.?", re.IGNORECASE)


class Fact(NamedTuple):
    key: str
    """The attribute's key, or empty for a neighbour in the graph."""
    value: str


class Facts:
    """An item's attributes or, where no item has any, its neighbours in the graph that are no items."""

    def __init__(self, data: TrainingData) -> None:
        self._data = data
        self._has_attributes = any(item.attributes for item in data.catalogue)

    def of(self, item: Item) -> list[Fact]:
        """The short facts that may be said."""
        names = self.names(item)
        return [fact for fact in self._short(item) if not self._gives_away(fact, item, names)]

    def story(self, item: Item) -> str:
        """The item's longer attributes, such as a plot, with its names taken out."""
        prose = " ".join(fact.value for fact in self._long(item) if not self._identifies(fact))
        return self.names(item).blanked(prose, _BLANK)

    def withholds(self, item: Item) -> bool:
        """Whether anything that is known of the item is kept from the customer."""
        prose = " ".join(fact.value for fact in self._long(item))
        return self.of(item) != self._short(item) or self.story(item) != prose

    def names(self, item: Item) -> Names:
        """The item's title and id, those that its attributes give, and the name of its page in DBpedia."""
        rare = [fact for fact in self._all(item) if self._is_rare(fact)]
        titles = [*_OTHER_TITLE.split(bare_title(item))]
        titles += [without_year(value) for key, value in rare if _TITLE_KEY.fullmatch(key)]
        entities = self._data.graph.entities
        if 0 <= item.entity < len(entities) and entities[item.entity].startswith(RESOURCE):
            titles.append(spoken_name(entities[item.entity]))
        parts = [part for part in _parts(item) if self._part_counts[part.casefold()] == 1 and is_phrase(part)]
        return Names(titles, parts, [item.id, *(value for key, value in rare if _ID_KEY.fullmatch(key))])

    def _gives_away(self, fact: Fact, item: Item, names: Names) -> bool:
        is_rare = self._is_rare(fact)
        if self._identifies(fact) or (is_rare and fact.value.casefold() == item.id.casefold()):
            return True
        return names.are_in(fact.value, any_case=is_rare)

    def _identifies(self, fact: Fact) -> bool:
        """Whether it is a title, an id, a file or an address of the item's own, which need not resemble its title."""
        is_name = _TITLE_KEY.fullmatch(fact.key) or _ID_KEY.fullmatch(fact.key)
        is_address = " " not in fact.value and _ADDRESS.search(fact.value)
        return bool(is_name or is_address) and self._is_rare(fact)

    def _is_rare(self, fact: Fact) -> bool:
        return self._fact_counts[fact] <= _MOST_NAMESAKES

    def _all(self, item: Item) -> list[Fact]:
        if self._has_attributes:
            return [Fact(key, value) for key, value, _ in item.attributes]
        return [Fact("", name) for name in self._neighbours.get(item.entity, ())]

    def _short(self, item: Item) -> list[Fact]:
        return [fact for fact in self._all(item) if not _is_prose(fact)]

    def _long(self, item: Item) -> list[Fact]:
        return [fact for fact in self._all(item) if _is_prose(fact)]

    @cached_property
    def _fact_counts(self) -> Counter[Fact]:
        return Counter(fact for item in self._data.catalogue for fact in self._all(item))

    @cached_property
    def _part_counts(self) -> Counter[str]:
        return Counter(part.casefold() for item in self._data.catalogue for part in _parts(item))

    @cached_property
    def _neighbours(self) -> dict[int, dict[str, None]]:
        graph, items = self._data.graph, {item.entity for item in self._data.catalogue}
        return {
            node: dict.fromkeys(spoken_name(graph.entities[other]) for other in others if other not in items)
            for node, others in neighbours(graph).items()
            if node in items
        }


def _is_prose(fact: Fact) -> bool:
    return bool(fact.key) and len(fact.value) > LONGEST_ATTRIBUTE


def _parts(item: Item) -> list[str]:
    """The item's title, cut before a subtitle and at brackets."""
    return [part.strip() for part in _BETWEEN_PARTS.split(bare_title(item)) if part.strip()]
