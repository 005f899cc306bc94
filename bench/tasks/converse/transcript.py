"""One talk as it goes on: what is shown, and how each side's words become a turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....datasets import MASK, Item, Query, TrainingData, Turn
from ....datasets.linking import Linker
from ....datasets.text import clean
from ....datasets.titles.finder import ItemFinder
from ....datasets.titles.resolver import is_miss
from ....systems import Usage
from ..cleaning import cleaned

_TEMPLATE = "You might like"


class TalkQuery(Query):
    """A talk's start, with what its customer wants. A system gets only the plain `Query`."""

    target: str
    number: int
    """Of the target within its turn."""

    @classmethod
    def of(cls, query: Query, target: str, number: int) -> "TalkQuery":
        start = cls(*query)
        start.target, start.number = target, number
        return start

    @property
    def id(self) -> str:
        return f"{self.dialogue}:{len(self.turns)}:{self.number}"


@dataclass
class Transcript:
    start: TalkQuery
    turns: list[Turn] = field(default_factory=list)
    """Those after the real context."""
    lists: list[list[str]] = field(default_factory=list)
    """The items of each round."""
    offered: set[str] = field(default_factory=set)
    """All that has had a place in a list, misses too."""
    leaked: bool = False
    usages: list[Usage] = field(default_factory=list)

    @property
    def query(self) -> Query:
        return Query(self.start.dialogue, (*self.start.turns, *self.turns), "recommender")

    @property
    def succeeded(self) -> bool:
        return bool(self.lists) and self.start.target in self.lists[-1]

    def add_list(self, ranking: Sequence[str], count: int) -> None:
        """Show the best `count` places that neither the real context nor an earlier round has had.

        A miss uses up its place as a wrong item does, and shows nothing.
        """
        old = {*self.start.items, *self.offered}
        places = [place for place in ranking if place not in old][:count]
        self.offered.update(places)
        self.lists.append([place for place in places if not is_miss(place)])


class Wording:
    """Makes turns that are linked to items and entities, as a dataset's own are."""

    def __init__(self, data: TrainingData) -> None:
        self.items = {item.id: item for item in data.catalogue}
        self._finder, self._has_graph = ItemFinder(data), bool(data.graph.entities)
        self._linker = Linker(data.graph, {item.entity for item in data.catalogue})

    def offer(self, shown: Sequence[Item], reply: str) -> Turn:
        """The system's reply, whose masks stand for the first items, and then the rest of the list."""
        masked = cleaned([reply]).texts[0].replace(MASK, "\0", len(shown)).replace(MASK, "it")
        if rest := len(shown) - masked.count("\0"):
            masked = f"{masked} {_TEMPLATE} {', '.join([MASK] * rest)}."
        masked = masked.replace("\0", MASK).strip()
        parts = masked.split(MASK)
        text = "".join(part + item.title for part, item in zip(parts, shown, strict=False)) + parts[-1]
        return Turn("recommender", text, masked, tuple(item.id for item in shown), self._entities(masked, shown))

    def answer(self, reply: str) -> Turn:
        """What a customer says."""
        text = clean(reply.replace(MASK, "it"))
        masked, ids = self._finder.mentions.masked(text)
        return Turn("seeker", text, masked, tuple(ids), self._entities(masked, [self.items[id] for id in ids]))

    def _entities(self, masked: str, items: Sequence[Item]) -> tuple[int, ...]:
        if not self._has_graph:
            return ()
        return (*self._linker.link(masked.replace(MASK, "<>")), *(item.entity for item in items))
