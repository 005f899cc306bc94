"""A temporary database on disk, which sorts an export's records by chat, so that memory holds only a few."""

import pickle
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from .histories import History, first_traces

_TABLES = """
    CREATE TABLE parts (chat TEXT, trace TEXT, part BLOB);
    CREATE TABLE traces (trace TEXT PRIMARY KEY, chat TEXT, is_named);
    CREATE TABLE histories (seconds, turns, calls, trace TEXT, before, after);
    CREATE TABLE chats (id TEXT UNIQUE, line TEXT);
"""
_BY_CHAT = """
    SELECT coalesce(parts.chat, traces.chat, parts.trace) AS id, parts.chat IS NULL AND is_named IS NOT 1, part
    FROM parts LEFT JOIN traces ON parts.trace = traces.trace ORDER BY length(id), id, parts.rowid
"""
_UNNAMED_HISTORIES = "SELECT * FROM histories WHERE trace NOT IN (SELECT trace FROM traces) ORDER BY 1, 2, 3, rowid"


class Spool:
    """SQLite gives the file no name that lasts, so what it holds is gone once it is closed or the process ends."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)

    def close(self) -> None:
        self._database.close()

    def add_part(self, chat: str, trace: str, part: object) -> None:
        """A part of a chat. If `chat` is empty, it is the trace's."""
        self._database.execute("INSERT INTO parts VALUES (?, ?, ?)", (chat or None, trace or None, pickle.dumps(part)))

    def link(self, trace: str, chat: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO traces VALUES (?, ?, 1)", (trace, chat))

    def add_history(self, history: History) -> None:
        self._database.execute("INSERT INTO histories VALUES (?, ?, ?, ?, ?, ?)", history)

    def link_histories(self) -> None:
        """Link the traces that are still in no chat by the messages that they repeat."""
        links = first_traces(map(History._make, self._database.execute(_UNNAMED_HISTORIES)))
        self._database.executemany("INSERT INTO traces VALUES (?, ?, 0)", links)

    def parts_by_chat(self) -> Iterator[tuple[str, bool, list[Any]]]:
        """Each chat's id, whether that is only a trace's id, and its parts in the order in which they were added."""
        for id, group in groupby(self._database.execute(_BY_CHAT), lambda row: row[0]):
            rows = list(group)
            yield id, all(is_trace for _, is_trace, _ in rows), [pickle.loads(part) for _, _, part in rows]

    def add_chat(self, id: str, line: str) -> None:
        self._database.execute("INSERT INTO chats VALUES (?, ?)", (id, line))

    def take_chat(self, id: str) -> str | None:
        """The finished chat's line, which is then no longer among the `chats`."""
        row = self._database.execute("SELECT line FROM chats WHERE id = ?", (id,)).fetchone()
        self._database.execute("DELETE FROM chats WHERE id = ?", (id,))
        return str(row[0]) if row else None

    def chats(self) -> Iterator[str]:
        return (line for (line,) in self._database.execute("SELECT line FROM chats ORDER BY rowid"))
