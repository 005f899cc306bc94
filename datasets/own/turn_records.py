"""A user's dialogues in iEvaLM's layout, which has a record for each turn to predict."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from ...core.digest import digest
from ...core.errors import InputError, some
from ...core.reading import File
from ..files.fields import Fields, Position, Several, Text
from ..files.user_file import UserFile
from ..ievalm import GRAPH_FILES, TurnMaker, TurnRecord, named_item, read_items
from ..linking import spoken_name
from ..model import Dialogue, Graph, Item, LoggedDialogue
from ..values import plain_text
from .messages import MAX_CHARACTERS, MAX_MESSAGES

_FIELD_NAMES = (re.compile(rb"(?i)\bcontext\b"), re.compile(rb"(?i)\bresp\b"))
_START_BYTES = 2**20


def _only_a_list(value: object) -> object:
    if isinstance(value, str) and not value.lstrip().startswith("["):
        raise ValueError("it must be a list of the earlier turns' texts.")
    return value


class _Record(Fields):
    other_names = {"dialog_id": "dialogue_id conversation_id conv_id", "entity": "entities"}
    dialog_id: Text = ""
    turn_id: Position = None
    context: Annotated[Several, Field(max_length=MAX_MESSAGES - 1), BeforeValidator(_only_a_list)]
    entity: Several = []
    rec: Several
    resp: Text


def has_turn_records(file: UserFile) -> bool:
    """Whether the file's first record has `context` and `resp`."""
    start = file.file.content[:_START_BYTES]
    if file.format != "parquet" and not all(name.search(start) for name in _FIELD_NAMES):
        return False
    try:
        _, first = next(file.records(["context"], ["resp"]))
    except (InputError, StopIteration):  # the reader of logs names what is wrong
        return False
    return _Record.holds("context", first) and _Record.holds("resp", first)


class TurnRecordFiles:
    """Those of a folder's files of dialogues that are in this layout."""

    def __init__(self, files: Iterable[UserFile]) -> None:
        self._records = {file: _by_dialogue(file) for file in files if has_turn_records(file)}

    def __contains__(self, file: UserFile) -> bool:
        return file in self._records

    def __bool__(self) -> bool:
        return bool(self._records)

    def catalogue(self, folder: Path, unread: list[str]) -> tuple[list[Item], Graph]:
        """For a folder without an items file: from iEvaLM's own files, which leave `unread`, or else from `rec`."""
        if {*GRAPH_FILES} <= {*unread}:
            names = [name for name in (*GRAPH_FILES, "id2info.json") if name in unread]
            unread[:] = [name for name in unread if name not in names]
            return read_items({name: File.read(folder / name) for name in names})
        next(iter(self._records)).note(
            "The folder has no items file, so the catalogue is what `rec` names in any split. It has no item that is "
            "never a target, which makes scores higher."
        )
        targets = {name for file in self._records for record in self._in(file) for name in record.rec}
        names = list({named_item(name, -1).id: name for name in sorted(targets)}.values())
        return [named_item(name, node) for node, name in enumerate(names)], Graph(tuple(names))

    def read(self, file: UserFile, catalogue: Sequence[Item], graph: Graph) -> list[Dialogue]:
        items, nodes = _items_by_name(catalogue, graph), _nodes_by_name(graph)
        records = self._in(file)
        named = {name for record in records for name in (*record.rec, *record.entity)}
        items = {name: item for name in named if (item := items.get(name) or items.get(_folded(name)))}
        nodes = {name: node for name in named if (node := nodes.get(name, nodes.get(_folded(name)))) is not None}
        targets = [name for record in records for name in record.rec]
        strays = [name for name in targets if name not in items]
        if 2 * len(strays) > len(targets):
            raise InputError(
                f"{file.name}: rec: {some(list(dict.fromkeys(strays)), 'name')} not in the catalogue. Name each item "
                "by its id, or by a title that no other item has."
            )
        if strays:
            file.note(f"In rec, {some(list(dict.fromkeys(strays)), 'name')} no single item's, and not scored.")
        if unknown := sorted(named - {*targets} - items.keys() - nodes.keys()):
            file.note(f"In entity, {some(unknown, 'name')} in neither the catalogue nor the graph, and not used.")
        dialogues = self._records[file]
        has_both_speakers = any(len({len(each.context) % 2 for each in turns}) > 1 for turns in dialogues.values())
        if has_both_speakers:
            file.note("Its records have both speakers' turns, so the seeker is taken to speak first in each context.")
        maker = TurnMaker(items, nodes)
        return [
            LoggedDialogue(id, maker.turns(turns, seeker_opens=has_both_speakers)) for id, turns in dialogues.items()
        ]

    def _in(self, file: UserFile) -> list[TurnRecord]:
        return [record for records in self._records[file].values() for record in records]


def _by_dialogue(file: UserFile) -> dict[str, list[TurnRecord]]:
    """A record without an id is of the dialogue of the record before it, if it goes on from that."""
    dialogues: dict[str, list[TurnRecord]] = {}
    id, copies = "", Counter[str]()
    for where, fields in file.records(["context"], ["resp"]):
        given = file.parse(_Record, where, fields)
        record = TurnRecord(where, given.context, [*filter(None, given.entity)], [*filter(None, given.rec)], given.resp)
        if max(map(len, record.texts)) > MAX_CHARACTERS:
            raise InputError(f"{where}: a turn passes the limit of {MAX_CHARACTERS:,} characters.")
        file.count("Not scored, since an opening turn is context only: {}.", "record", not record.context)
        if given.turn_id not in (None, len(record.context)):
            file.count("In {}, turn_id is not the length of the context, which numbers the turn.", "record")
        if given.dialog_id:
            id = given.dialog_id
        elif not (id and record.follows(dialogues[id][-1])):
            file.note("Dialogues without an id got one that is made from their first record.")
            id = digest(record.texts)[:12]
            copies[id] += 1
            id = id if copies[id] == 1 else f"{id}-{copies[id]}"
        dialogues.setdefault(id, []).append(record)
    return dialogues


def _folded(name: str) -> str:
    return " ".join(plain_text(name).casefold().split())


def _items_by_name(catalogue: Sequence[Item], graph: Graph) -> Mapping[str, Item]:
    """By id, by the name of its node, and by its `_folded` title if no other item has that."""
    titles = Counter(_folded(item.title) for item in catalogue)
    by_title = {_folded(item.title): item for item in catalogue if titles[_folded(item.title)] == 1}
    by_node = {graph.entities[item.entity]: item for item in catalogue if item.entity >= 0}
    return by_title | by_node | {item.id: item for item in catalogue}


def _nodes_by_name(graph: Graph) -> Mapping[str, int]:
    """By its name, and by the `_folded` words for it: `fantasy` for `genre: fantasy`."""
    spoken = {_folded(spoken_name(name)): node for node, name in enumerate(graph.entities)}
    return spoken | {name: node for node, name in enumerate(graph.entities)}
