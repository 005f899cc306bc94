"""`import`: a dataset's folder from exports of chats."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError, Stopped, listed, unknown
from ...core.plurals import counted
from ...core.reading import File
from ...datasets.files.user_file import FORMATS, UserFile, ending
from ...datasets.filters import FilterSpace
from ...datasets.importing.chats import chat_records
from ...datasets.importing.dialogues_file import DIALOGUES_FILE, Outcome, add_chats, hold_chat
from ...datasets.importing.filter_keys import (
    ProposedKeys,
    keys_of_calls,
    keys_of_catalogue,
    keys_of_schema,
    tool_schema,
)
from ...datasets.importing.mapping import ExportMapping
from ...datasets.importing.personal_data import KINDS, Replacer, impersonal_id
from ...datasets.importing.reader import ExportReader
from ...datasets.importing.spool import Spool
from ...datasets.own.catalogue import read_catalogue
from ...datasets.own.folder import find_files
from ...datasets.own.kept_fields import named
from ..config.declaring import takes
from ..config.label_options import ImportArguments
from ..store.output import write

_FILTERS_FILE = "filters.csv"
_OUTCOMES: dict[Outcome, str] = {
    "new": "new",
    "grown": "with further messages",
    "unchanged": "already there",
    "different": "kept as they were, although the export has other words or calls",
    "earlier": "from earlier exports",
}


class Imported(NamedTuple):
    """What `import_logs` did. Printing it gives all of it."""

    chats: Mapping[Outcome, int]
    sentences: list[str]

    def __str__(self) -> str:
        return "\n".join(self.sentences)


@takes(ImportArguments)
def import_logs(arguments: ImportArguments) -> Imported:
    """Make a dataset's folder from exports of chats, or add their chats to it.

    A chat that the folder has keeps its labels and its split.

    Returns:
        What was kept and left out, to print. Its `chats` counts the folder's chats that are `new`, `grown`,
        `unchanged`, `different` in the export, or `earlier` than it.

    Raises:
        InputError: If an export cannot be read. The folder is then as it was.
    """
    try:
        with closing(Spool()) as spool:
            return _import(arguments, spool)
    except sqlite3.OperationalError as error:
        raise Stopped(f"The export cannot be sorted ({error}). Set TMPDIR to a folder with more room.") from error


def _import(arguments: ImportArguments, spool: Spool) -> Imported:
    folder = arguments.output
    parts = _parts(arguments)
    mapping = ExportMapping(
        arguments.columns, arguments.speakers, arguments.where, arguments.mapping, arguments.arguments
    )
    reader = ExportReader(spool, mapping, arguments.tool, arguments.keep)
    for path in arguments.files:
        reader.read(path)
    replacer, counts = Replacer(), Counter[str]()
    for logs in reader.logs():
        for given in chat_records(reader.files[0], logs, parts):
            chat = given if arguments.keep_personal_data else _impersonal(given, replacer)
            hold_chat(spool, chat)
            searches = sum("logged_filters" in message for message in chat["messages"])
            counts.update(chats=1, messages=len(chat["messages"]), searches=searches, ids=chat["id"] != given["id"])
    remarks = list(dict.fromkeys(remark for file in reader.files for remark in file.remarks))
    _require_all_found(arguments, reader, counts, remarks)
    source, proposed = _proposed_keys(arguments, reader, parts)

    folder.mkdir(parents=True, exist_ok=True)
    outcomes = add_chats(folder / DIALOGUES_FILE, spool)
    if arguments.items and not parts["items"].exists():
        write(parts["items"], File.read(arguments.items).content)
    if proposed.keys:
        write(folder / _FILTERS_FILE, proposed.csv.encode("utf-8-sig", "replace"))  # Excel needs the mark

    kinds = ", ".join(f"{outcomes[outcome]:,} {words}" for outcome, words in _OUTCOMES.items() if outcomes[outcome])
    sentences = [
        f"Read {counted(counts['chats'], 'chat')} with {counted(counts['messages'], 'message')}.",
        f"{folder} has {counted(outcomes.total(), 'chat')}: {kinds}.",
        f"Fields kept: {listed(arguments.keep, most=20) or 'none. Name some with --keep'}.",
        *remarks,
        "Personal data is kept." if arguments.keep_personal_data else _on_replaced(replacer, counts["ids"]),
        *_on_calls(arguments, reader, counts["searches"]),
        *mapping.arguments.notes,
        *_on_filters(folder, parts, source, proposed),
    ]
    return Imported(dict(outcomes), sentences)


def _parts(arguments: ImportArguments) -> dict[str, Path]:
    """The files that the folder has, and the place of the catalogue that it gets."""
    folder, items = arguments.output, arguments.items
    parts = find_files(folder)[0] if folder.exists() else {}
    for part in ("valid", "test", "dialogues"):
        if part in parts and parts[part].name != DIALOGUES_FILE:
            raise InputError(
                f"{folder} has its chats in {parts[part].name}, to which none can be added. Use a new folder."
            )
    if any(path.resolve() == (folder / DIALOGUES_FILE).resolve() for path in arguments.files):
        raise InputError("That would write over the export. Choose another folder.")
    if items and "items" in parts and File.read(parts["items"]).content != File.read(items).content:
        raise InputError(f"{parts['items']} is another catalogue. Delete it, or leave out --items.")
    if items and "items" not in parts:
        if ending(items.name) not in FORMATS:
            raise InputError(f"{items} must have one of the endings {', '.join(FORMATS)}.")
        parts["items"] = folder / f"items{ending(items.name)}{'.gz' if items.suffix.lower() == '.gz' else ''}"
    return parts


def _impersonal(chat: dict[str, Any], replacer: Replacer) -> dict[str, Any]:
    """Links to items stay as they are, since an item's id may look like a phone number."""
    messages = [
        {name: value if name in ("role", "items", "entities") else replacer.replaced(value) for name, value in pairs}
        for pairs in map(dict.items, chat["messages"])
    ]
    others = {name: replacer.replaced(value) for name, value in chat.items() if name not in ("id", "messages")}
    return chat | others | {"id": impersonal_id(chat["id"]), "messages": messages}


def _require_all_found(
    arguments: ImportArguments, reader: ExportReader, counts: Counter[str], remarks: list[str]
) -> None:
    if not counts["chats"]:
        raise InputError(" ".join(["The export has no chat in which a customer speaks.", *remarks]))
    for name in arguments.keep:
        if not named(name, reader.field_names):
            raise InputError(f"--keep: {unknown('field', name, reader.field_names)} A field has one value in a chat.")
    if arguments.tool and arguments.tool not in reader.messages.calls and reader.messages.calls:
        raise unknown("tool", arguments.tool, reader.messages.calls)
    if arguments.tool and not reader.messages.calls:
        raise InputError(
            "The export has no call of a tool. Leave out --tool or, for a table, add --columns tool=...,arguments=..."
        )


def _proposed_keys(
    arguments: ImportArguments, reader: ExportReader, parts: Mapping[str, Path]
) -> tuple[str, ProposedKeys]:
    """What the keys of a filters file come from, and those keys. A folder that has such a file gets none."""
    schema = reader.schema
    if arguments.tool_schema:
        definitions = [record for _, record in UserFile(arguments.tool_schema, "json").records()]
        schema = tool_schema(definitions[0] if len(definitions) == 1 else definitions, arguments.tool)
        if schema is None:
            wanted = f"the tool {arguments.tool}" if arguments.tool else "exactly one tool. Choose one with --tool"
            raise InputError(f"{arguments.tool_schema} has no JSON schema of {wanted}.")
    needs_catalogue = arguments.items or ("items" in parts and "filters" not in parts and schema is None)
    items = UserFile(arguments.items or parts["items"]) if needs_catalogue else None
    catalogue, _ = read_catalogue(items, None, FilterSpace())
    if "filters" in parts:
        return "", ProposedKeys([], [])
    examples = reader.messages.examples
    if schema and not arguments.arguments:
        return "the tool's schema", keys_of_schema(schema)
    if schema:  # a mapping gives its filters other names than the tool has for them
        return "the logged calls", keys_of_calls(examples, keys_of_schema(schema).keys)
    sources = [name for name, given in (("the catalogue", catalogue), ("the logged calls", examples)) if given]
    return " and ".join(sources), keys_of_catalogue(catalogue, examples)


def _on_replaced(replacer: Replacer, ids: int) -> str:
    counts = [f"{replacer.counts[stand_in]:,} {kind}" for stand_in, kind in KINDS.items()]
    hashed = f" {counted(ids, 'id')} looked like such data, and got a hash instead." if ids else ""
    return f"Personal data replaced: {', '.join(counts)}. Names and postal addresses are not found.{hashed}"


def _on_calls(arguments: ImportArguments, reader: ExportReader, searches: int) -> Iterator[str]:
    if arguments.tool:
        yield f"Logged labels: {counted(searches, 'turn')} with a call of {arguments.tool}."
    others = [f"{name} ({count:,})" for name, count in reader.messages.calls.most_common() if name != arguments.tool]
    if others:
        remedy = "" if arguments.tool else " To make labels of a search's arguments, name it with --tool."
        yield f"Calls left out: {listed(others)}.{remedy}"


def _on_filters(folder: Path, parts: Mapping[str, Path], source: str, proposed: ProposedKeys) -> Iterator[str]:
    if proposed.keys:
        keys = listed([f"{key.key} ({key.type})" for key in proposed.keys], most=20)
        left_out = f" Not taken as filters: {listed(proposed.left_out, most=20)}." if proposed.left_out else ""
        yield f"Proposed {folder / _FILTERS_FILE} from {source}: {keys}.{left_out} Read it, and mend what is wrong."
    elif "filters" not in parts:
        yield "For extract, the folder needs a filters file. Write one, or add --tool-schema or --items."
