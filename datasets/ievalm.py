"""Dialogues from records in iEvaLM's layout (Wang et al. 2023), in which a record is one turn with all before it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..core.errors import InputError, require_distinct
from ..core.reading import File
from .dbpedia import RESOURCE, item_nodes, label, read_graph
from .filters import expand
from .linking import spoken_name
from .model import MASK, ContextTurn, Graph, Item, Speaker, Turn
from .text import clean, without_year
from .titles.masks import mask_titles, with_one_mask

GRAPH_FILES = ("entity2id.json", "kg.json", "item_ids.json")
_SPEAKERS: tuple[Speaker, Speaker] = ("recommender", "seeker")


def named_item(name: str, node: int) -> Item:
    """The item that records call `name`. Its id has no spaces, so that a TREC run can hold it."""
    return Item("_".join(name.split()), label(name) if name.startswith(RESOURCE) else clean(name), node)


def read_items(files: Mapping[str, File]) -> tuple[list[Item], Graph]:
    """The catalogue and the graph, from `GRAPH_FILES` and, if it is there, the attributes in `id2info.json`."""
    entity_ids, edges, item_ids = (files[name] for name in GRAPH_FILES)
    graph, numbers = read_graph(entity_ids, edges)
    shape = dict[str, dict[str, str | list[str] | None]]
    details = files["id2info.json"].json(shape).values() if "id2info.json" in files else ()
    about = {str(each.pop("name", "")): {key: value for key, value in each.items() if value} for each in details}
    catalogue = [
        named_item(graph.entities[node], node)._replace(attributes=expand(about.get(graph.entities[node], {})))
        for node in item_nodes(item_ids, numbers)
    ]
    require_distinct((item.id for item in catalogue), "item", f"in {item_ids.name}")
    return catalogue, graph._replace(edges=tuple(dict.fromkeys(graph.edges)))


class TurnRecord(NamedTuple):
    where: str
    """Its place in its file."""
    context: Sequence[str]
    entity: Sequence[str]
    """The names of what the context mentions, in order. They do not say in which turn."""
    rec: Sequence[str]
    """The names of the items in `resp`."""
    resp: str

    @property
    def texts(self) -> list[str]:
        return [*self.context, self.resp]

    def follows(self, other: "TurnRecord") -> bool:
        """Whether its context goes on from the other's. The other's response may have masks that a context has not."""
        length = len(other.context)
        if len(self.context) <= length or [*map(clean, self.context[:length])] != [*map(clean, other.context)]:
            return False
        return MASK in with_one_mask(other.resp) or clean(self.context[length]) == clean(other.resp)


class TurnMaker:
    def __init__(self, items: Mapping[str, Item], nodes: Mapping[str, int]) -> None:
        """`items` and `nodes` are by the names that records have. Any other name is left out."""
        self._items, self._nodes = items, nodes

    def turns(self, records: Iterable[TurnRecord], *, seeker_opens: bool = False) -> tuple[Turn, ...]:
        """The dialogue of the longest record. A turn that is no record's response is a `ContextTurn`.

        Speakers alternate. The last is the recommender, unless `seeker_opens` says that the first is the seeker.
        """
        ordered = sorted(records, key=lambda record: len(record.context))
        for earlier, later in pairwise(ordered):
            if not later.follows(earlier):
                raise InputError(
                    f"{later.where}: it has the dialogue id of {earlier.where}, but is no later turn of that dialogue."
                )
        texts = ordered[-1].texts
        mentioned = self._names_by_turn(ordered, texts)
        responses = {len(record.context): record for record in ordered}
        turns = []
        for place, text in enumerate(texts):
            speaker = _SPEAKERS[(place + 1 if seeker_opens else len(texts) - 1 - place) % 2]
            turns.append(self._turn(speaker, text, mentioned[place], responses.get(place)))
        return tuple(turns)

    def _turn(self, speaker: Speaker, text: str, mentioned: Sequence[str], record: TurnRecord | None) -> Turn:
        names = list(dict.fromkeys([*mentioned, *(record.rec if record else ())]))
        targets = dict.fromkeys(record.rec) if record else names
        items = [self._items[name] for name in targets if name in self._items]
        titles = [title for item in items for title in (item.title, without_year(item.title))]
        masked = mask_titles(with_one_mask(clean(record.resp if record else text)), titles)
        nodes = (self._items[name].entity if name in self._items else self._nodes.get(name, -1) for name in names)
        kind = Turn if record else ContextTurn
        return kind(speaker, clean(text), masked, tuple(item.id for item in items), tuple(n for n in nodes if n >= 0))

    def _names_by_turn(self, ordered: Sequence[TurnRecord], texts: Sequence[str]) -> list[list[str]]:
        """Where each name that a record adds to the one before it is mentioned.

        A name that is added n times goes to the first n of the added turns that have it. If none has it, it goes to the
        last, so that no earlier query is told of it. A record's `rec` counts as mentioned in its response.
        """
        by_turn: list[list[str]] = [[] for _ in texts]
        folded = [text.casefold() for text in texts]
        known, start = Counter[str](), 0
        for record in ordered:
            end = len(record.context)
            for name, count in (Counter(record.entity) - known).items() if end else ():
                spoken = (
                    without_year(self._items[name].title) if name in self._items else spoken_name(name)
                ).casefold()
                # The response before `start` has no items but its own record's.
                first = start if name in self._items else max(start - 1, 0)
                places = [place for place in range(first, end) if spoken in folded[place]]
                for place in places[:count] or [end - 1]:
                    by_turn[place].append(name)
            known, start = Counter(record.entity) + Counter(set(record.rec)), end + 1
        return by_turn
