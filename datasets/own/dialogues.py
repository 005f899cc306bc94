"""A user's dialogues: a record for each, or a row for each message."""

import re
from collections.abc import Container, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pydantic import Field

from ..common.errors import InputError, some, unknown
from ..files.fields import MISSING, Fields, Filters, Position, Several, Text, as_known
from ..files.user_file import UserFile
from ..filters import Filter, FilterSpace, Preferences, allowed_values, expand, squeezed
from ..model import MASK, Dialogue, Graph, Item, Speaker, Turn
from ..text import clean, without_year
from ..titles.masks import mask_titles
from .catalogue import Name

MAX_MESSAGES = 2000
MAX_CHARACTERS = 100_000
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("seeker", "user", "customer"), "seeker"),
    **dict.fromkeys(("recommender", "assistant", "system", "agent", "bot"), "recommender"),
}
_MENTION = re.compile(r"@(\w(?:[\w.-]*\w)?)")
_LONE_MENTION = re.compile(rf"(?<!\w){_MENTION.pattern}")
"""Not the middle of an e-mail address."""


class _Message(Fields):
    other_names = {"speaker": "role", "text": "content utterance message", "items": "item item_ids item_id"}
    speaker: Name
    text: Text = Field(max_length=MAX_CHARACTERS)
    items: Several = []
    entities: Several = []
    filters: Filters = None


class _Row(_Message):
    other_names = {**_Message.other_names, "dialogue": "dialogue_id dialog dialog_id conversation conversation_id id"}
    dialogue: Name
    turn: Position = None


class _Record(Fields):
    other_names = {"id": "dialogue dialogue_id conversation_id", "turns": "messages"}
    id: Name
    turns: list[_Message] = Field(min_length=1, max_length=MAX_MESSAGES)
    filters: Filters = None


class _Raw(NamedTuple):
    where: str
    messages: list[tuple[str, _Message]]
    filters: Filters = None


class DialogueReader:
    def __init__(self, catalogue: Sequence[Item], graph: Graph, space: FilterSpace) -> None:
        self._items = {item.id: item for item in catalogue}
        self._nodes = {name: node for node, name in enumerate(graph.entities)}
        self._keys = allowed_values(space)

    def read(self, file: UserFile) -> list[Dialogue]:
        raw: dict[str, _Raw] = {}
        for where, record in file.records(*map(_Row.names, ("dialogue", "speaker", "text"))):
            if _Record.holds("turns", record):
                whole = file.parse(_Record, where, record)
                for turn in whole.turns:
                    file.leave_out_fields(turn.rest)
                if whole.id in raw:
                    raise InputError(f"{where}: id: '{whole.id}' is there twice.")
                placed = [(f"{where}: turns.{number}.", turn) for number, turn in enumerate(whole.turns)]
                raw[whole.id] = _Raw(where, placed, whole.filters)
                continue
            row = file.parse(_Row, where, record)
            messages = raw.setdefault(row.dialogue, _Raw(where, [])).messages
            messages.append((f"{where}: ", row))
            if len(messages) > MAX_MESSAGES:
                raise InputError(f"{where}: dialogue '{row.dialogue}' passes the limit of {MAX_MESSAGES} messages.")
        if not raw:
            raise InputError(f"{file.name} has no dialogue.")
        texts = [message.text for each in raw.values() for _, message in each.messages]
        if not any(texts):
            file.note("Every message's text is empty.")
        strays = {f"@{id}": None for text in texts for id in _LONE_MENTION.findall(text) if id not in self._items}
        if strays and self._items:
            file.note(f"{some(list(strays), 'mention')} of no id in the items file, and kept as text.")
        return [self._dialogue(id, each) for id, each in raw.items()]

    def _dialogue(self, id: str, raw: _Raw) -> Dialogue:
        turns: list[Turn] = []
        states: list[tuple[Filter, ...]] = []
        state, labelled = tuple[Filter, ...](), 0
        for speaker, group in groupby(_in_order(raw.messages), lambda placed: _speaker(*placed)):
            said = list(group)
            texts, masked, items, entities = zip(*(self._message(*placed) for placed in said), strict=True)
            turns.append(
                Turn(speaker, clean(" ".join(texts)), clean(" ".join(masked)), sum(items, ()), sum(entities, ()))
            )
            for where, message in said:
                if message.filters is not None:
                    state, labelled = self._filters(message.filters, where), labelled + 1
            if speaker == "seeker":
                states.append(state)
            elif states:  # filters given with the reply belong to the customer's turn before it
                states[-1] = state
        if not self._keys:
            return Dialogue(id, tuple(turns))
        where = f"{raw.where}: dialogue '{id}'"
        if not states:
            raise InputError(f"{where}: it has no customer.")
        if raw.filters is None and not labelled:
            raise InputError(f"{where}: filters: it has none. Write {{}} for a customer who has no filter.")
        final = state if raw.filters is None else self._filters(raw.filters, f"{raw.where}: ")
        return Dialogue(id, tuple(turns), Preferences(final, tuple(states) if labelled > 1 else None))

    def _message(self, where: str, message: _Message) -> tuple[str, str, tuple[str, ...], tuple[int, ...]]:
        listed = _known(message.items, self._items, f"{where}items", "an id in the items file")
        nodes = _known(message.entities, self._nodes, f"{where}entities", "in the graph")
        inline = [self._items[id] for id in _MENTION.findall(message.text) if id in self._items]
        items = [*inline, *(self._items[id] for id in listed if self._items[id] not in inline)]
        text = _MENTION.sub(lambda m: self._items[m[1]].title if m[1] in self._items else m[0], message.text)
        masked = _MENTION.sub(lambda m: "\0" if m[1] in self._items else m[0], clean(message.text).replace("\0", ""))
        titles = [title for item in items[len(inline) :] for title in (item.title, without_year(item.title))]
        entities = (*(self._nodes[name] for name in nodes), *(item.entity for item in items))
        return text, mask_titles(masked, titles).replace("\0", MASK), tuple(item.id for item in items), entities

    def _filters(self, given: Mapping[str, list[str]], where: str) -> tuple[Filter, ...]:
        if not self._keys:
            raise InputError(f"{where}filters: the folder has no filters file to say which keys there are.")
        filters = set()
        for key, written, _ in expand(given):
            if key not in self._keys:
                raise InputError(f"{where}filters: {unknown('key', key, self._keys)}")
            value = as_known(written, self._keys[key])
            if self._keys[key] and squeezed(value) not in self._keys[key]:
                raise InputError(f"{where}filters: {unknown(f'value of {key}', value, self._keys[key])}")
            filters.add(Filter(key, value))
        return tuple(sorted(filters))


def _in_order(messages: Sequence[tuple[str, _Message]]) -> list[tuple[str, _Message]]:
    """By `turn` where the rows have it, and otherwise as they stand."""
    numbers = [message.turn if isinstance(message, _Row) else None for _, message in messages]
    if None in numbers and any(number is not None for number in numbers):
        where, _ = messages[numbers.index(None)]
        raise InputError(f"{where}turn: it is empty, and other rows of this dialogue have one. Fill it in.")
    return [messages[place] for place in sorted(range(len(messages)), key=lambda place: numbers[place] or 0)]


def _known(written: Sequence[str], known: Container[str], where: str, what: str) -> list[str]:
    """The names in a cell, each of which must be among `known`."""
    names = []
    for name in (as_known(text, known) for text in written):
        if name in known:
            names.append(name)
        elif name.lower() not in MISSING:
            raise InputError(f"{where}: '{name}' is not {what}.")
    return names


def _speaker(where: str, message: _Message) -> Speaker:
    if message.speaker.lower() not in _SPEAKERS:
        raise InputError(f"{where}speaker: {unknown('speaker', message.speaker, _SPEAKERS)}")
    return _SPEAKERS[message.speaker.lower()]
