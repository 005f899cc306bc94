"""The records of a user's dialogues file, and which of a log's messages are turns of the dialogue."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from ...core.errors import InputError, unknown
from ..files.fields import Fields, Filters, Position, Several, Text, plain
from ..model import Speaker
from .catalogue import Name

MAX_MESSAGES = 2000
MAX_CHARACTERS = 100_000
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("seeker", "user", "customer", "human"), "seeker"),
    **dict.fromkeys(("recommender", "assistant", "system", "agent", "bot"), "recommender"),
}
_BACKSTAGE = ("developer", "tool", "function")
"""Roles whose messages the customer never sees."""
_CALLS = ("toolcalls", "functioncall")
_TOOL_PARTS = ("tool_use", "tool_result", "tool_call", "function_call")
_NOTHING: Mapping[str, Any] = {}


def _joined_parts(content: object) -> object:
    """The joined texts of a list of content parts. A picture or a file has none."""
    parts = [content] if isinstance(content, Mapping) and "type" in content else content
    if not isinstance(parts, list) or not all(isinstance(part, str | Mapping) for part in parts):
        return content
    texts = [part if isinstance(part, str) else part.get("text") or part.get("refusal") for part in parts]
    return " ".join(text for text in texts if isinstance(text, str))


class Message(Fields):
    other_names = {"speaker": "role", "text": "content utterance message", "items": "item item_ids item_id"}
    speaker: Name
    text: Annotated[Text, Field(max_length=MAX_CHARACTERS), BeforeValidator(_joined_parts)]
    items: Several = []
    entities: Several = []
    filters: Filters = None
    turn: Position = None

    @classmethod
    def usual_name(cls, field: str, record: Iterable[str]) -> str:
        is_openais = not {"role", "content"}.isdisjoint(map(plain, record))
        return {"speaker": "role", "text": "content"}.get(field, field) if is_openais else field

    @property
    def role(self) -> str:
        return self.speaker.lower()


class Row(Message):
    other_names = {**Message.other_names, "dialogue": "dialogue_id dialog dialog_id conversation conversation_id id"}
    dialogue: Name


class Record(Fields):
    other_names = {"id": "dialogue dialogue_id conversation_id chat_id session_id", "turns": "messages"}
    id: Name
    turns: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES)
    filters: Filters = None


class Placed(NamedTuple):
    """A message, without all that validating it took. A large file has millions."""

    where: str
    """Its place in its file, to go before the name of one of its fields."""
    names: Mapping[str, str]
    """What the file calls its fields."""
    role: str
    text: str
    items: Sequence[str]
    entities: Sequence[str]
    filters: Filters
    turn: int | None
    rest: Mapping[str, Any]

    @classmethod
    def of(cls, where: str, message: Message) -> "Placed":
        turn, rest = message.turn, message.rest or _NOTHING
        items, entities = tuple(message.items), tuple(message.entities)
        return cls(where, message.written, message.role, message.text, items, entities, message.filters, turn, rest)

    def at(self, field: str) -> str:
        return self.where + self.names.get(field, field)

    @property
    def speaker(self) -> Speaker:
        if self.role not in _SPEAKERS:
            raise InputError(f"{self.at('speaker')}: {unknown('speaker', self.role, _SPEAKERS)}")
        return _SPEAKERS[self.role]


def with_tool_use_marked(message: Any) -> Any:
    """A message as it is validated. A tool's call or result, which may be of any size and shape, loses its content."""
    if not isinstance(message, Mapping):
        return message
    role, content = Message.name_in(message, "speaker"), Message.name_in(message, "text")
    body = message.get(content)
    calls = any(value and plain(name) in _CALLS for name, value in message.items())
    parts = [part.get("type") for part in body if isinstance(part, Mapping)] if isinstance(body, list) else []
    is_only_a_call = (calls or any(kind in _TOOL_PARTS for kind in parts)) and not _joined_parts(body)
    if is_only_a_call or str(message.get(role)).strip().lower() in _BACKSTAGE:
        return {**message, role: "tool", content: ""}
    return message


def is_system_a_prompt(dialogues: Sequence[Sequence[Placed]]) -> bool:
    """Whether `system` stands for instructions in this file. In research corpora it is the recommender."""
    others = {"tool", *(role for role, speaker in _SPEAKERS.items() if speaker == "recommender")} - {"system"}
    if any(message.role in others for messages in dialogues for message in messages):
        return True
    has_roles = all(plain(messages[0].names["speaker"]) == "role" for messages in dialogues)
    later = (message for messages in dialogues for message in dropwhile(lambda first: first.role == "system", messages))
    return has_roles and not any(message.role == "system" for message in later)
