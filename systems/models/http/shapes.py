"""The request that a service is sent, and the prediction that its reply holds."""

from collections.abc import Sequence
from typing import Any

import jmespath

from ....datasets import Query
from ....datasets.files.fields import value_texts
from ....datasets.model import TaskName
from ...base import Extraction, Prediction, Ranking, Response

ANSWERS: dict[TaskName, str] = {"recommend": "items", "respond": "text", "extract": "filters"}
"""The field of the default reply."""
_ROLES = {"seeker": "user", "recommender": "assistant"}


def default_request(query: Query, task: TaskName, depth: int, seed: int) -> dict[str, Any]:
    """Only `recommend` has a depth and the mentioned items."""
    messages = [{"role": _ROLES[turn.speaker], "content": turn.text} for turn in query.turns]
    request = {"id": query.id, "task": task, "seed": seed, "messages": messages}
    return request | ({"mentioned": query.items, "depth": depth} if task == "recommend" else {})


def answers(replies: Sequence[Any], path: str) -> list[Any]:
    """What the reply, or each event of a stream, has at `path`. Raises `ValueError` if there is nothing."""
    found = [value for reply in replies if (value := jmespath.search(path, reply)) is not None]
    if not found:
        last = replies[-1] if replies else None
        has = (
            f"has the fields {', '.join(list(last)[:10])}"
            if isinstance(last, dict) and last
            else "is no object with fields"
        )
        raise ValueError(f"the reply has nothing at {path}; it {has}")
    return found


def prediction(found: Sequence[Any], path: str, task: TaskName) -> Prediction:
    """Of a stream, the texts are joined, and for another task the last answer counts.

    Raises `ValueError` for an answer of the wrong kind.
    """
    if task == "respond" and all(isinstance(value, str) for value in found):
        return Response("".join(found))
    if task == "recommend" and isinstance(found[-1], list):
        return Ranking(titles=[_name(item) for item in found[-1]])
    if task == "extract" and isinstance(found[-1], dict):
        return Extraction({key: value_texts(value) for key, value in found[-1].items()})
    kinds = {"recommend": "list of ids or titles", "respond": "text", "extract": "object from keys to values"}
    raise ValueError(f"what the reply has at {path} is no {kinds[task]}")


def _name(item: object) -> str:
    if isinstance(item, dict):
        item = item.get("id", item.get("title"))
    if isinstance(item, bool) or not isinstance(item, str | int | float):
        raise ValueError("an item of the reply is no id or title, and has no field id or title")
    return str(item)
