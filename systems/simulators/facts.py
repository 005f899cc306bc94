"""What a customer knows of the item that they want. None of it gives the title away."""

from functools import cached_property
from typing import NamedTuple

from ...datasets import MASK, Item, TrainingData
from ...datasets.linking import spoken_name
from ...datasets.model import LONGEST_ATTRIBUTE
from ...datasets.titles.keys import bare_title
from ...datasets.titles.masks import mask_titles


class Fact(NamedTuple):
    key: str
    """Empty for a neighbour in the graph."""
    value: str


class Facts:
    """An item's attributes or, where no item has any, its neighbours in the graph that are no items."""

    def __init__(self, data: TrainingData) -> None:
        self._data = data
        self._has_attributes = any(item.attributes for item in data.catalogue)

    def of(self, item: Item) -> list[Fact]:
        if self._has_attributes:
            found = [Fact(key, value) for key, value, _ in item.attributes if len(value) <= LONGEST_ATTRIBUTE]
        else:
            found = [Fact("", name) for name in self._neighbours.get(item.entity, ())]
        return [fact for fact in found if not names(item, fact.value) and fact.value != item.id.lower()]

    def story(self, item: Item) -> str:
        """Its longer attributes, such as a plot, with the title taken out."""
        prose = " ".join(pair.value for pair in item.attributes if len(pair.value) > LONGEST_ATTRIBUTE)
        return mask_titles(prose, [bare_title(item)]).replace(MASK, "...")

    @cached_property
    def _neighbours(self) -> dict[int, dict[str, None]]:
        graph, items = self._data.graph, {item.entity for item in self._data.catalogue}
        found: dict[int, dict[str, None]] = {}
        for head, _, tail in graph.edges:
            for item, other in ((head, tail), (tail, head)):
                if item in items and other not in items:
                    found.setdefault(item, {})[spoken_name(graph.entities[other])] = None
        return found


def names(item: Item, text: str) -> bool:
    """Whether the text has the item's title, as whole words."""
    return MASK in mask_titles(text.replace(MASK, ""), [bare_title(item)])
