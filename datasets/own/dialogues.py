"""Turns a user's logs into dialogues, with their items, entities and labels."""

import re
from collections.abc import Container, Mapping, Sequence
from itertools import groupby

from ...core.errors import InputError, some
from ..files.fields import MISSING, as_known
from ..files.user_file import UserFile
from ..filters import Filter, FilterSpace, Preferences, expand
from ..labels import ORIGIN_FIELD
from ..model import MASK, Dialogue, Graph, Item, LoggedDialogue, Turn
from ..text import UNSPACED, clean, without_year
from ..titles.masks import ID, mask_titles
from ..values import checked_label
from .labelling import Arguments, Labeller
from .logs import Log, read_logs
from .messages import Placed
from .minimums import unsettled_keys

_MENTION = re.compile(rf"@({ID}|[{UNSPACED}]\w*)")
_LONE_MENTION = re.compile(rf"(?<![^\W{UNSPACED}]){_MENTION.pattern}")
"""A mention that is not the middle of an e-mail address."""


class DialogueReader:
    def __init__(self, catalogue: Sequence[Item], graph: Graph, space: FilterSpace, labeller: Labeller) -> None:
        self._labeller = labeller
        self._items = {item.id: item for item in catalogue}
        self._nodes = {name: node for node, name in enumerate(graph.entities)}
        self._keys = unsettled_keys(space)

    def read(self, file: UserFile) -> tuple[list[Dialogue], dict[str, dict[str, str]]]:
        """The dialogues, and the other fields of those that have any, by id."""
        logs = read_logs(file)
        texts = [message.text for log in logs.values() for message in log.messages]
        if not any(texts):
            file.note("Every message's text is empty.")
        mentions = (id for text in texts if "@" in text for id in _LONE_MENTION.findall(text))
        strays = {f"@{id}": None for id in mentions if id not in self._items}
        if strays and self._items:
            file.note(f"{some(list(strays), 'mention')} of no id in the items file, and kept as text.")
        dialogues, fields = [], {}
        for id in list(logs):
            log = logs.pop(id)
            dialogue, logged = self._dialogue(id, log), _logged_filters(log)
            if self._keys:
                dialogue, origin = self._labeller.labelled(dialogue, logged)
                log.fields |= {ORIGIN_FIELD: origin} if origin else {}
            elif any(logged):
                file.note("The logged filters are not used, since the folder has no filters file.")
            dialogues.append(dialogue)
            if log.fields:
                fields[id] = log.fields
        return dialogues, fields

    def _dialogue(self, id: str, log: Log) -> Dialogue:
        turns: list[Turn] = []
        states: list[tuple[Filter, ...] | None] = []
        final: tuple[Filter, ...] | None = None
        for speaker, group in groupby(log.messages, lambda message: message.speaker):
            messages = list(group)
            texts, masked, items, entities = zip(*map(self._message, messages), strict=True)
            turns.append(
                Turn(speaker, clean(" ".join(texts)), clean(" ".join(masked)), sum(items, ()), sum(entities, ()))
            )
            if speaker == "seeker":
                states.append(None)
            for message in messages:
                if message.filters is not None:
                    final = self._filters(message.filters, message.at("filters"))
                    if states:  # filters given with the reply belong to the customer's turn before it
                        states[-1] = final
        if not self._keys or (final is None and log.filters is None):
            return LoggedDialogue(id, tuple(turns))
        if not states:
            raise InputError(f"{log.where}: dialogue '{id}': it has no customer.")
        if log.filters is not None:
            final = states[-1] = self._filters(log.filters, f"{log.where}: {log.filters_name}")
        assert final is not None
        has_earlier_states = any(state is not None for state in states[:-1])
        return LoggedDialogue(id, tuple(turns), Preferences(final, tuple(states) if has_earlier_states else None))

    def _message(self, message: Placed) -> tuple[str, str, tuple[str, ...], tuple[int, ...]]:
        listed = _known(message.items, self._items, message.at("items"), "an id in the items file")
        nodes = _known(message.entities, self._nodes, message.at("entities"), "in the graph")
        inline = [self._items[id] for id in _MENTION.findall(message.text) if id in self._items]
        items = [*inline, *(self._items[id] for id in listed if self._items[id] not in inline)]
        text = _MENTION.sub(lambda m: self._items[m[1]].title if m[1] in self._items else m[0], message.text)
        masked = _MENTION.sub(lambda m: "\0" if m[1] in self._items else m[0], clean(message.text).replace("\0", ""))
        titles = [title for item in items[len(inline) :] for title in (item.title, without_year(item.title))]
        entities = (*(self._nodes[name] for name in nodes), *(item.entity for item in items))
        return text, mask_titles(masked, titles).replace("\0", MASK), tuple(item.id for item in items), entities

    def _filters(self, given: Mapping[str, list[str]], where: str) -> tuple[Filter, ...]:
        if not self._keys:
            raise InputError(f"{where}: the folder has no filters file to say which keys there are.")
        try:
            return checked_label(expand(given), self._keys)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error


def _logged_filters(log: Log) -> list[Sequence[Arguments]]:
    """For each of the customer's turns, those of its last message. An earlier message's do not cover the turn."""
    turns = groupby(log.messages, lambda message: message.speaker)
    return [list(messages)[-1].logged_filters for speaker, messages in turns if speaker == "seeker"]


def _known(written: Sequence[str], known: Container[str], where: str, what: str) -> list[str]:
    """The names in a cell, each of which must be among `known`."""
    names = []
    for name in (as_known(text, known) for text in written):
        if name in known:
            names.append(name)
        elif name.lower() not in MISSING:
            raise InputError(f"{where}: '{name}' is not {what}.")
    return names
