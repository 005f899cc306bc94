"""Gathers a file's records into dialogues: a record for each, or a row for each message."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...core.digest import digest
from ...core.errors import InputError
from ..files.fields import MISSING, Filters, field_texts
from ..files.user_file import Records, UserFile
from .catalogue import spelling
from .messages import MAX_MESSAGES, Placed, Record, Row, is_system_a_prompt, with_tool_use_marked
from .order import in_order

ROW_FIELDS = ("dialogue", "speaker", "text")
"""Those that a table of messages needs."""
_LONGEST_FIELD = 200
_DEEPEST_FIELD = 4


@dataclass(slots=True)
class Log:
    """One dialogue as the file has it."""

    where: str
    messages: list[Placed] = field(default_factory=list)
    filters: Filters = None
    filters_name: str = "filters"
    fields: dict[str, str] = field(default_factory=dict)
    is_record: bool = False
    """Whether it is one record, and not a row for each message."""


def read_logs(file: UserFile) -> dict[str, Log]:
    """The file's dialogues by id, with their messages in order, and without those that the customer never saw."""
    logs = gathered_logs(file, file.records(*map(Row.names, ROW_FIELDS)))
    if not logs:
        raise InputError(f"{file.name} has no dialogue.")
    drop_backstage(file, list(logs.values()))
    return logs


def gathered_logs(file: UserFile, records: Records, *, fields_apart: bool = False) -> dict[str, Log]:
    """The dialogues of some of the file's records, by id, with all their messages in order.

    With `fields_apart`, a column that has two values in one dialogue is still a field of the others.
    """
    logs: dict[str, Log] = {}
    copies = Counter[str]()
    for where, record in records:
        if Record.holds("turns", record):
            _add_record(file, logs, where, with_id(file, record, copies))
            continue
        row = Row.of(where, with_tool_use_marked(record))
        messages = logs.setdefault(row.dialogue, Log(where)).messages
        messages.append(Placed.of(f"{where}: ", row))
        if len(messages) > MAX_MESSAGES:
            raise InputError(f"{where}: dialogue '{row.dialogue}' passes the limit of {MAX_MESSAGES} messages.")
    times = _put_in_order(file, list(logs.values()))
    of_rows = [log for log in logs.values() if not log.is_record]
    for together in ([log] for log in of_rows) if fields_apart else [of_rows]:
        _take_fields_from_rows(file, together, times)
    for message in (message for log in logs.values() if log.is_record for message in log.messages):
        if message.rest and message.role != "tool":
            file.leave_out_fields({name: value for name, value in message.rest.items() if name not in times})
    return logs


def with_id(file: UserFile, record: dict[str, Any], copies: Counter[str]) -> dict[str, Any]:
    """OpenAI's own files have no ids. One made from the messages stays the same when others are added."""
    name = Record.name_in(record, "turns")
    if Record.holds("id", record) or name.lower() == "turns":
        return record
    file.note("Dialogues without an id got one that is made from their messages.")
    id = digest(record[name])[:12]
    copies[id] += 1
    return {"id": id if copies[id] == 1 else f"{id}-{copies[id]}", **record}


def _add_record(file: UserFile, logs: dict[str, Log], where: str, record: dict[str, Any]) -> None:
    name = Record.name_in(record, "turns")
    if isinstance(record[name], list):
        record = record | {name: [with_tool_use_marked(message) for message in record[name]]}
    whole = Record.of(where, record)
    if whole.id in logs:
        raise InputError(f"{where}: {whole.name_of('id')}: '{whole.id}' is there twice.")
    placed = [Placed.of(f"{where}: {name}.{number}.", turn) for number, turn in enumerate(whole.turns)]
    fields = dict(text_fields(file, whole.rest))
    logs[whole.id] = Log(where, placed, whole.filters, whole.name_of("filters"), fields, is_record=True)


def text_fields(file: UserFile, given: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each field's name and short text. One inside another is named `outer.inner`, and a list is joined by `|`."""
    for name, value in given.items():
        if isinstance(value, Mapping) and len(path) < _DEEPEST_FIELD:
            yield from text_fields(file, value, (*path, name))
            continue
        is_plain = not any(isinstance(part, Mapping | list) for part in (value if isinstance(value, list) else [value]))
        text = "|".join(field_texts(value)) if is_plain else None
        if text is None or len(text) > _LONGEST_FIELD:
            file.leave_out_fields({".".join((*path, name)): value})
        elif text and (file.format != "csv" or text.lower() not in MISSING):
            yield ".".join((*path, name)), text


def _take_fields_from_rows(file: UserFile, logs: list[Log], times: list[str]) -> None:
    """A column is a field of the dialogues if no dialogue has two values in it. `times` have been used."""
    varying: dict[str, str] = {}
    for log in logs:
        for message in log.messages:
            for name, text in text_fields(file, message.rest):
                if (first := log.fields.setdefault(name, text)) != text and spelling(first) != spelling(text):
                    varying[name] = text
    file.leave_out_fields({name: text for name, text in varying.items() if name not in times})
    for log in logs if varying else ():
        log.fields = {name: text for name, text in log.fields.items() if name not in varying}


def drop_backstage(file: UserFile, logs: list[Log]) -> None:
    """Take out the messages that the customer never saw."""
    hidden = ("tool", "system") if is_system_a_prompt([log.messages for log in logs]) else ("tool",)
    dropped = 0
    for log in logs:
        kept = [message for message in log.messages if message.role not in hidden]
        if not kept:
            raise InputError(f"{log.where}: the dialogue has only system and tool messages. Take it out.")
        if labelled := [message for message in log.messages if message.role in hidden and message.filters]:
            raise InputError(f"{labelled[0].at('filters')}: the message is no turn. Give them with one that is.")
        dropped += len(log.messages) - len(kept)
        log.messages = kept
    file.count("Left out, since they are no turns: {}.", "system or tool message", dropped)


def _put_in_order(file: UserFile, logs: list[Log]) -> list[str]:
    """Return the names of the fields whose times were used."""
    ordered, times = in_order([log.messages for log in logs])
    moved = sum(log.messages != messages for log, messages in zip(logs, ordered, strict=True))
    if times:
        file.count("In {}, the messages were put in the order of their times.", "dialogue", moved)
    for log, messages in zip(logs, ordered, strict=True):
        log.messages = messages
    return times
