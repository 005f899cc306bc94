"""The request that a service is sent, and the prediction that its reply holds."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import jmespath

from ....core.characters import whole_characters
from ....datasets import Graph, Query
from ....datasets.arguments import ArgumentMapping
from ....datasets.files.fields import parse_json, value_texts
from ....datasets.model import TaskName
from ...base import Extraction, Prediction, Ranking, Response
from .events import UNNAMED, Event, error_in, reported_failure
from .linked import linked_field
from .pieces import Piece, whole_filters, whole_list, whole_text
from .settings import StreamMode

ANSWERS: dict[TaskName, str] = {"recommend": "items", "respond": "text", "extract": "filters"}
"""The field of the default reply."""
_KINDS = {
    "recommend": (list, "list of ids or titles"),
    "respond": (str, "text"),
    "extract": (dict, "object from keys to values"),
}
_ROLES = {"seeker": "user", "recommender": "assistant"}


def default_request(query: Query, task: TaskName, depth: int, seed: int, graph: Graph) -> dict[str, Any]:
    """The request before the setting `request` maps it. Only `recommend` has a depth and the mentioned items."""
    messages = [{"role": _ROLES[turn.speaker], "content": turn.text} for turn in query.turns]
    request = {"id": query.id, "task": task, "seed": seed, "messages": messages, "linked": linked_field(query, graph)}
    return request | ({"mentioned": query.items, "depth": depth} if task == "recommend" else {})


def says_it_writes_masks(events: Sequence[Event]) -> bool:
    """Whether the reply has `"writes_masks": true`, which stands for the attribute of a `System`."""
    return any(isinstance(event.value, dict) and event.value.get("writes_masks") is True for event in events)


def has_answer(events: Sequence[Event], path: str) -> bool:
    return any(jmespath.search(path, event.value) is not None for event in events)


def pieces(events: Sequence[Event], path: str, event_type: str | None) -> list[Piece]:
    """What the reply, or each event of a stream, has at `path`.

    Raises `CallError` if there is only an error beside an empty answer, and `ValueError` if there is nothing.
    """
    chosen = [event for event in events if event_type in (None, event.type)]
    searched = (Piece(event.type, jmespath.search(path, event.value)) for event in chosen)
    answers = [piece for piece in searched if piece.value is not None]
    last = events[-1].value if events else None
    if answers and error_in(last) and not any(piece.value for piece in answers):
        raise reported_failure(error_in(last))
    if events and not chosen:
        types = list(dict.fromkeys(event.type for event in events))
        raise ValueError(f"the reply has no event of the type {event_type}; it has {', '.join(types[:10])}")
    if not answers:
        has = (
            f"has the fields {', '.join(list(last)[:10])}"
            if isinstance(last, dict) and last
            else "is no object with fields"
        )
        raise ValueError(f"the reply has nothing at {path}; it {has}")
    return answers


def prediction(answers: Sequence[Piece], path: str, task: TaskName, mode: StreamMode) -> Prediction:
    """The pieces' prediction. Raises `ValueError` for one of the wrong kind, and `InputError` for two readings."""
    kind, described = _KINDS[task]
    usable = [piece for piece in answers if isinstance(piece.value, kind)]
    if not isinstance(answers[-1].value, kind) or (task == "respond" and len(usable) < len(answers)):
        raise ValueError(f"what the reply has at {path} is no {described}")
    if task == "respond":
        return Response(whole_characters(whole_text(usable, mode)))
    if task == "recommend":
        return Ranking(titles=whole_list([Piece(type, [*map(_name, items)]) for type, items in usable], mode))
    states = [Piece(type, {key: value_texts(value) for key, value in state.items()}) for type, state in usable]
    return Extraction(whole_filters(states, mode))


def filters_in_arguments(parts: Sequence[Any], mapping: ArgumentMapping) -> Piece:
    """The filters of a call, whose arguments are an object, or JSON in one text or in several.

    Raises `ValueError` if they are no object.
    """
    arguments = parts[-1]
    if all(isinstance(part, str) for part in parts):
        for text in (parts[-1], "".join(parts)):  # each part may hold all so far, or only what is new
            with suppress(ValueError):
                arguments = parse_json(text)
    if not isinstance(arguments, dict):
        raise ValueError("the reply's filters are a text, which is no JSON object with distinct keys")
    return Piece(UNNAMED, mapping.filters(arguments))


def _name(item: object) -> str:
    """A null is a miss that keeps its place."""
    if item is None:
        return ""
    if isinstance(item, dict):
        item = item.get("id", item.get("title"))
    if isinstance(item, bool) or not isinstance(item, str | int | float):
        raise ValueError("an item of the reply is no id or title, and has no field id or title")
    return whole_characters(str(item))
