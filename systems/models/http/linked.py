"""The field `linked` of a request: all that a query holds besides its text.

With it, a served model is asked the very query that it would get in a run, and so gives the run's predictions.
"""

from collections.abc import Container, Sequence
from typing import Any

from pydantic import BaseModel

from ....core.errors import InputError, listed
from ....datasets import Graph, Query, Turn
from ....datasets.model import Speaker


class LinkedTurn(BaseModel):
    """A `Turn` without its text. Nodes go by name, since their numbers mean something else in another graph."""

    speaker: Speaker
    masked: str
    items: tuple[str, ...]
    entities: tuple[str, ...]


class Linked(BaseModel):
    """A `Query` without its text."""

    dialogue: str
    speaker: Speaker | None
    turns: list[LinkedTurn]


def linked_field(query: Query, graph: Graph) -> dict[str, Any]:
    """The query's `Linked`, as JSON."""
    turns = [
        {
            "speaker": turn.speaker,
            "masked": turn.masked,
            "items": list(turn.items),
            "entities": [graph.entities[node] for node in turn.entities],
        }
        for turn in query.turns
    ]
    return {"dialogue": query.dialogue, "speaker": query.speaker, "turns": turns}


class LinkedReader:
    """Turns a request back into the query that it was made from."""

    def __init__(self, item_ids: Container[str], graph: Graph) -> None:
        self._items = item_ids
        self._nodes = {name: node for node, name in enumerate(graph.entities)}

    def query(self, linked: Linked, texts: Sequence[str]) -> Query:
        """`texts` are the request's messages. Raises `InputError` if the links were made for other data."""
        if len(linked.turns) != len(texts):
            raise InputError(f"`linked` has {len(linked.turns)} turns for {len(texts)} messages. Give one for each.")
        strays = [item for turn in linked.turns for item in turn.items if item not in self._items]
        strays += [name for turn in linked.turns for name in turn.entities if name not in self._nodes]
        if strays:
            raise InputError(f"`linked` is for other data, so leave it out. The model does not know {listed(strays)}.")
        turns = (
            Turn(turn.speaker, text, turn.masked, turn.items, tuple(self._nodes[name] for name in turn.entities))
            for turn, text in zip(linked.turns, texts, strict=True)
        )
        return Query(linked.dialogue, tuple(turns), linked.speaker)
