"""Adds imported chats to a folder's `dialogues.jsonl`. No chat there loses a message, a label or its split."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from ...core.errors import InputError
from ...core.writing import replacing
from ..files.fields import field_texts, parse_json, plain
from ..files.streamed import StreamedFile
from ..own.messages import Record
from .personal_data import impersonal_id
from .spool import Spool

DIALOGUES_FILE = "dialogues.jsonl"
Outcome = Literal["new", "grown", "unchanged", "different", "earlier"]
"""A `different` chat is not the folder's with further messages, and an `earlier` one is not in the export."""


def hold_chat(spool: Spool, chat: dict[str, Any]) -> None:
    """Keep it for `add_chats`, which knows it again whether or not its id was replaced."""
    spool.add_chat(impersonal_id(chat["id"]), _line_of(chat))


def _line_of(chat: dict[str, Any]) -> str:
    return json.dumps(chat, ensure_ascii=False) + "\n"


def add_chats(path: Path, spool: Spool) -> Counter[Outcome]:
    """Write the file anew, with the spool's chats. The old one stays until the new one is whole."""
    outcomes = Counter[Outcome]()
    with replacing(path) as unfinished, unfinished.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        for id, old in _chats_in(path):
            line = spool.take_chat(impersonal_id(id))
            outcome, chat = _updated(old, parse_json(line) if line else None)
            outcomes[outcome] += 1
            file.write(_line_of(chat))
        for line in spool.chats():
            outcomes["new"] += 1
            file.write(line)
    return outcomes


def _chats_in(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for where, chat in StreamedFile(path).records() if path.exists() else ():
        messages = chat.get("messages")
        if not (Record.holds("id", chat) and isinstance(messages, list) and all(isinstance(m, dict) for m in messages)):
            raise InputError(f"{where}: chats can be added only where each has an id and messages. Use a new folder.")
        yield "".join(field_texts(chat[Record.name_in(chat, "id")])), chat


def _updated(old: dict[str, Any], new: dict[str, Any] | None) -> tuple[Outcome, dict[str, Any]]:
    """The old chat, with the messages, fields and labels that only the new one has.

    It does not grow if the file has labels for it, since the last of those stands for the whole chat.
    """
    if new is None:
        return "earlier", old
    pairs = list(zip(old["messages"], new["messages"], strict=False))
    further = new["messages"][len(pairs) :]
    is_labelled = any(Record.lookup("filters", holder) is not None for holder in (old, *old["messages"]))
    if not all(_is_same(was, now) for was, now in pairs) or (further and is_labelled):
        return "different", old
    if len(pairs) < len(old["messages"]):
        return "unchanged", old
    messages = [now | was | _searches(was, now) for was, now in pairs]
    fields = {name: value for name, value in new.items() if plain(name) != "split"}
    return "grown" if further else "unchanged", old | (fields | old) | {"messages": [*messages, *further]}


def _is_same(was: dict[str, Any], now: dict[str, Any]) -> bool:
    """One of the exports may have been made between two searches."""
    searches = zip(was.get("logged_filters") or [], now.get("logged_filters", []), strict=False)
    return all(was.get(field) == now[field] for field in ("role", "content")) and all(a == b for a, b in searches)


def _searches(was: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    searches = max(was.get("logged_filters") or [], now.get("logged_filters", []), key=len)
    return {"logged_filters": searches} if searches else {}
