"""Turns logs into the records of a dataset's `dialogues.jsonl`."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ..files.user_file import UserFile
from ..own.logs import Log, drop_backstage
from ..own.messages import Placed

_ROLES = {"seeker": "user", "recommender": "assistant"}
_LINKS = {"items": "items", "entities": "graph"}
"""A message's links, with the part of the dataset that they need."""


def chat_records(file: UserFile, logs: dict[str, Log], parts: Collection[str]) -> Iterator[dict[str, Any]]:
    """A record for each chat that has a customer. `parts` are the files that the dataset has."""
    chats = {id: log for id, log in logs.items() if any(each.text and _is_customers(each) for each in log.messages)}
    file.count("Left out, since no customer speaks in them: {}.", "chat", len(logs) - len(chats))
    for log in chats.values():
        log.messages = _with_searches_moved(log.messages)
        wordless = sum(not each.text and _is_customers(each) for each in log.messages)
        file.count("No text, as with a picture, and so no logged label: {}.", "customer's message", wordless)
    drop_backstage(file, list(chats.values()))
    for id, log in chats.items():
        label = {} if log.filters is None else {"filters": log.filters}
        yield {"id": id, **log.fields, "messages": [_message(file, each, parts) for each in log.messages], **label}


def _is_customers(message: Placed) -> bool:
    return message.role != "tool" and message.speaker == "seeker"


def _with_searches_moved(messages: Sequence[Placed]) -> list[Placed]:
    """Each search goes with the customer's last message before it."""
    searches: dict[int | None, list[Any]] = {}
    last = None
    for place, message in enumerate(messages):
        last = place if _is_customers(message) else last
        searches.setdefault(last, []).extend(message.logged_filters)
    return [
        message._replace(logged_filters=searches.get(place, ()) if message.text else ())
        for place, message in enumerate(messages)
    ]


def _message(file: UserFile, message: Placed, parts: Collection[str]) -> dict[str, Any]:
    written: dict[str, Any] = {"role": _ROLES[message.speaker], "content": message.text}
    for name, part in _LINKS.items():
        if (links := getattr(message, name)) and part in parts:
            written[name] = list(links)
        elif links:
            file.note(f"The messages' {name} are left out, since the folder has no {part} file.")
    if message.filters is not None:
        written["filters"] = message.filters
    if message.logged_filters:
        written["logged_filters"] = list(message.logged_filters)
    return written
