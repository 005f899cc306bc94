"""Reads exports of any layout into logs, a batch of chats at a time."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError
from ..files.csv_tables import NoHeader
from ..files.fields import plain
from ..files.streamed import StreamedFile
from ..own.kept_fields import MUST_PASS, named
from ..own.logs import Log, gathered_logs, text_fields, with_id
from ..own.messages import Record, Row
from ..own.parts import decoded
from .envelopes import ENVELOPES, listed_records, otlp_records
from .exchanges import Excerpt, Unrelated, chat_messages, exchanges_in
from .filter_keys import tool_schema
from .histories import History
from .mapping import ExportMapping
from .messages import MessagePreparer, calls_in
from .spool import Spool
from .steps import CHAT_IDS, Kind, Step, first_text, read_step

BATCH_CHATS = 2000
"""What a file's chats share, such as the notation of its times, is found out from this many, or up to twice as many."""
_SPOILT = re.compile(r"\d([.,]\d+)?e\+\d+|#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|#+)", re.IGNORECASE)
"""What a spreadsheet leaves of an id: a rounded number, or an error. Several chats may then share it."""
_NAME_COLUMNS = "Name the export's own, as in --columns dialogue=ticket,speaker=author,text=body,time=sent."

Placed = tuple[str, dict[str, Any]]


class _Part(NamedTuple):
    """A record that is a whole chat, or one message."""

    file: int
    where: str
    record: dict[str, Any]


class ExportReader:
    def __init__(self, spool: Spool, mapping: ExportMapping, tool: str | None, keep: Sequence[str]) -> None:
        self.files: list[StreamedFile] = []
        self.messages = MessagePreparer(mapping, tool)
        self.schema: dict[str, Any] | None = None
        """Of the tool's arguments, if a record defines it."""
        self.field_names: set[str] = set()
        """All that a chat was seen to have."""
        self._spool, self._mapping, self._tool, self._keep = spool, mapping, tool, keep
        self._columns: set[str] = set()
        self._earlier_traces: dict[str, str] = {}
        self._row_chats, self._lone_rows = 0, 0

    def read(self, path: Path) -> None:
        """Put a file's records in the spool."""
        file = StreamedFile(path, ENVELOPES)
        self.files.append(file)
        copies = Counter[str]()
        try:
            for where, whole in file.records(*self._mapping.header):
                for record in otlp_records(whole):
                    for inner in [record] if self._mapping.reshapes else listed_records(record):
                        self._add(where, inner, copies)
        except NoHeader as error:
            raise InputError(f"{error} {_NAME_COLUMNS}") from error

    def logs(self) -> Iterator[dict[str, Log]]:
        """The chats of all that was read, by id, with their messages in order and with only the fields to keep."""
        if self._columns:
            self._mapping.require_columns(self._columns)
        self._link_responses()
        self._spool.link_histories()
        chats = filter(None, (self._records(*chat) for chat in self._spool.parts_by_chat()))
        batch = list(islice(chats, BATCH_CHATS))
        while batch:
            following = list(islice(chats, BATCH_CHATS))
            if len(following) < BATCH_CHATS:
                batch, following = batch + following, []
            logs = gathered_logs(self.files[0], (placed for chat in batch for placed in chat), fields_apart=True)
            for log in logs.values():
                log.fields = self._kept(log.fields)
                for name in self._keep:
                    sentence = f"No value of {name}, or two, in {{}}."
                    self.files[0].count(sentence, "chat", not named(name, log.fields))
            yield logs
            batch = following
        if 1 < self._lone_rows == self._row_chats:
            raise InputError(f"No two messages have the same dialogue, so that column may number them. {_NAME_COLUMNS}")

    def _add(self, where: str, given: dict[str, Any], copies: Counter[str]) -> None:
        if not self._mapping.selected(where, given):
            self.files[0].count("Left out by --where: {}.", "record")
            if (step := read_step(given)) and step.chat and step.trace:
                self._spool.link(step.trace, step.chat)
            return
        for record in self._mapping.records(where, given):
            self._columns.update(record)
            if step := read_step(record):
                self._add_step(where, step)
                continue
            self._look_for_schema(record.get("tools"))
            if Record.holds("turns", record):
                id, record = self._whole_chat(where, record, copies)
            else:
                if not Row.holds("speaker", self.messages.with_role(where, record)):
                    raise InputError(f"{where}: it has no messages and no speaker. {_NAME_COLUMNS} Or use --mapping.")
                id = _checked_id(where, record, [*CHAT_IDS, *Row.names("dialogue")])
            self._spool.add_part(id, "", _Part(len(self.files), where, record))

    def _whole_chat(self, where: str, record: dict[str, Any], copies: Counter[str]) -> tuple[str, dict[str, Any]]:
        """Its id, and its other fields. Beside a field such as `conversation_id`, an `id` is that of one request."""
        turns = Record.name_in(record, "turns")
        record = record | {turns: decoded(record[turns])}
        fields = {plain(name): value for name, value in record.items()}
        name = next((name for name in CHAT_IDS if first_text(fields, name)), None)
        if name is None:
            record = with_id(self.files[0], record, copies)
        id = _checked_id(where, record, [name] if name else Record.names("id"))
        used = (plain(name or "id"), "tools" if self._tool else "")
        return id, {field: value for field, value in record.items() if plain(field) not in used}

    def _add_step(self, where: str, step: Step) -> None:
        self._look_for_schema(step.tools)
        trace = step.trace or where
        if step.chat and step.trace:
            self._spool.link(trace, step.chat)
        if step.follows:
            self._earlier_traces[trace] = step.follows
        input, output = ([self.messages.with_role(where, each) for each in side] for side in (step.input, step.output))
        exchanges = answer = exchanges_in(where, output)
        if len(exchanges) == 1:  # else the output is the whole chat, as LangGraph's is
            exchanges = exchanges_in(where, [*input, *output])
        if step.kind is Kind.OTHER and not self._mapping.selects:
            exchanges = exchanges_in(where, [])
        if len(exchanges) > 1 and not step.chat and not step.trace:
            raise InputError(f"{where}: it has no id of a chat or a trace. {_NAME_COLUMNS}")
        fields = self._kept(dict(text_fields(self.files[0], step.fields)))
        excerpt = Excerpt(where, step.kind, trace, step.time, exchanges, fields)
        self._spool.add_part(step.chat, trace, excerpt)
        if len(exchanges) > 1 and not step.chat:
            self._spool.add_history(History.of(excerpt, answer[-1], awaits_tool=any(map(calls_in, output[-1:]))))

    def _look_for_schema(self, tools: Any) -> None:
        if self._tool and self.schema is None and tools:
            self.schema = tool_schema(tools, self._tool)

    def _link_responses(self) -> None:
        """A response that goes on from another belongs to the chat of the first."""
        earlier = self._earlier_traces
        for trace in earlier:
            chain = {trace: None}
            while (first := earlier.get(next(reversed(chain)))) and first not in chain:
                chain[first] = None
            self._spool.link(trace, next(reversed(chain)))

    def _kept(self, fields: dict[str, str]) -> dict[str, str]:
        self.field_names.update(fields)
        kept = {field: fields[field] for name in (*self._keep, MUST_PASS) for field in named(name, fields)}
        self.files[0].leave_out_fields({name: text for name, text in fields.items() if name not in kept})
        return kept

    def _records(self, id: str, is_trace: bool, parts: list[Any]) -> list[Placed]:
        """One chat's parts, as records for the reader of logs."""
        rows = [part for part in parts if isinstance(part, _Part) and not Record.holds("turns", part.record)]
        excerpts = [part for part in parts if isinstance(part, Excerpt)]
        if len(parts) != (len(rows) or len(excerpts) or len(parts)):
            raise InputError(f"{parts[-1].where}: the chat '{id}' is there in two layouts. Import them one by one.")
        if rows:
            self._row_chats += 1
            self._lone_rows += len(rows) == 1
            once = _once_each(rows)
            return [(where, {**self.messages.prepared(where, row), "dialogue": id}) for _, where, row in once]
        where, record = self._from_steps(id, is_trace, excerpts) if excerpts else _longest(id, parts)
        name = Record.name_in(record, "turns")
        if record[name] in (None, "", []):
            self.files[0].count("Left out, since they have no message: {}.", "chat", not excerpts)
            return []
        if isinstance(record[name], list):
            record[name] = [self.messages.prepared(where, message) for message in record[name]]
        return [(where, record | {"id": id})]

    def _from_steps(self, id: str, is_trace: bool, excerpts: list[Excerpt]) -> Placed:
        file, where = self.files[0], excerpts[0].where
        try:
            messages = chat_messages(excerpts, sends_history=is_trace)
        except Unrelated:
            file.count(
                "Left out, since some calls of the model do not go on from the chat: {}. Choose the chat's own calls "
                """with --where, as in "name == 'answer'".""",
                "chat",
            )
            return where, {"messages": []}
        file.count("Left out, since no step has a customer's words: {}.", "trace or session", not messages)
        unnamed = "No session is named for {}, so a trace is joined only to one whose messages it repeats."
        file.count(unnamed, "chat", is_trace and bool(messages))
        fields = {name: text for excerpt in reversed(excerpts) for name, text in excerpt.fields.items()}
        return where, fields | {"messages": messages}


def _checked_id(where: str, record: dict[str, Any], names: Sequence[str]) -> str:
    fields = {plain(name): value for name, value in record.items()}
    name = next((name for name in names if plain(name) in fields), None)
    if name is None:
        raise InputError(f"{where}: it has no id of its dialogue. {_NAME_COLUMNS}")
    id = unicodedata.normalize("NFKC", first_text(fields, name))
    if not id:
        raise InputError(f"{where}: {name}: it is empty. Fill it in, or leave such records out with --where.")
    if _SPOILT.fullmatch(id):
        raise InputError(f"{where}: {name}: a spreadsheet has turned it into {id}. Use the export as it was written.")
    return id.removesuffix(".0") if id.removesuffix(".0").isdecimal() else id


def _once_each(rows: list[_Part]) -> list[_Part]:
    """The rows, without those that an earlier file has too, since exports may overlap."""
    earlier: dict[str, int] = {}
    for row in rows if rows[0].file != rows[-1].file else ():
        earlier.setdefault(repr(row.record), row.file)
    return [row for row in rows if not earlier or earlier[repr(row.record)] == row.file]


def _longest(id: str, parts: list[_Part]) -> Placed:
    """A log may have a chat again each time that it has grown."""

    def messages(part: _Part) -> list[Any]:
        given = Record.lookup("turns", part.record)
        return given if isinstance(given, list) else []

    *others, longest = sorted(parts, key=lambda part: len(messages(part)))
    for other in others:
        if messages(other) != messages(longest)[: len(messages(other))]:
            raise InputError(
                f"{longest.where}: the chat '{id}' is also at {other.where}, with other messages. If another field "
                "tells chats apart, name it, as in --columns dialogue=id."
            )
    return longest.where, longest.record
