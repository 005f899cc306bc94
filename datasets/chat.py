"""Turns a chat's plain messages into turns that are linked to items and entities, as a dataset's own are."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from pydantic import ValidationError

from ..core.characters import whole_characters
from ..core.errors import InputError, invalid
from .linking import Linker
from .model import MASK, Speaker, TrainingData, Turn
from .own.messages import MAX_MESSAGES, Message, Placed, with_tool_use_marked
from .text import clean
from .titles.resolver import TitleResolver
from .titles.scanner import replaced
from .titles.typed import TypedTitles

_UNSEEN = ("system", "tool")
"""Roles whose messages are no part of what the two sides say to each other."""


class ChatReader:
    def __init__(self, data: TrainingData, resolver: TitleResolver, ordinary: Mapping[str, int]) -> None:
        """`ordinary` is what `ordinary_uses` gave for the data, which itself needs no text."""
        self._items = {item.id: item for item in data.catalogue}
        self._titles = TypedTitles(data, resolver, ordinary)
        self._linker = Linker(data.graph, {item.entity for item in data.catalogue})

    def turns(self, messages: Sequence[Mapping[str, Any]], *, link: bool = True) -> tuple[Turn, ...]:
        """A turn for each run of messages from one side. Raises `InputError` for what is not in OpenAI's layout."""
        turns = []
        for speaker, group in groupby(_spoken(messages), lambda message: message.speaker):
            text = clean(whole_characters(" ".join(message.text for message in group)).replace(MASK, "it"))
            turns.append(self._linked(speaker, text) if link else Turn(speaker, text, text))
        return tuple(turns)

    def _linked(self, speaker: Speaker, text: str) -> Turn:
        """The turn has each title as the catalogue spells it, and its entities in the order of their mention."""
        mentions = self._titles.mentions(text)
        entities, start = [], 0
        for mention in mentions:
            entities += [*self._linker.link(text[start : mention.start]), self._items[mention.item].entity]
            start = mention.end
        entities += self._linker.link(text[start:])
        spelled = replaced(text, ((mention, self._items[mention.item].title) for mention in mentions))
        masked = replaced(text, ((mention, MASK) for mention in mentions))
        items = tuple(mention.item for mention in mentions)
        return Turn(speaker, spelled, masked, items, tuple(node for node in entities if node >= 0))


def _spoken(messages: object) -> list[Placed]:
    """The messages of the user and the assistant."""
    if not isinstance(messages, list | tuple) or not all(isinstance(message, Mapping) for message in messages):
        raise InputError('The messages must be a list, such as [{"role": "user", "content": "A comedy, please."}].')
    if len(messages) > MAX_MESSAGES:
        raise InputError(f"There are {len(messages):,} messages, and the limit is {MAX_MESSAGES:,}.")
    placed = []
    for number, message in enumerate(messages, start=1):
        try:
            placed.append(Placed.of(f"Message {number}: ", Message.model_validate(with_tool_use_marked(message))))
        except ValidationError as error:
            raise invalid(f"Message {number}", error) from error
    spoken = [message for message in placed if message.role not in _UNSEEN]
    if not spoken:
        raise InputError("There is no message from the user or the assistant.")
    return spoken
