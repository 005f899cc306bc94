"""The records of a user's dialogues file, and which of a log's messages are turns of the dialogue."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from ...core.errors import InputError, unknown
from ..files.fields import MISSING, Fields, Filters, Position, Several, Text, plain
from ..model import Speaker
from .catalogue import Name
from .parts import decoded, has_call_field, is_unseen, joined_parts

MAX_MESSAGES = 2000
MAX_CHARACTERS = 100_000
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("seeker", "user", "customer", "human"), "seeker"),
    **dict.fromkeys(("recommender", "assistant", "system", "agent", "bot", "ai", "model"), "recommender"),
}
_BACKSTAGE = ("developer", "tool", "function", "tool_call", "tool_result", "function_call")
"""Roles whose messages the customer never sees."""
ROLES = (*_SPEAKERS, *_BACKSTAGE)
_NOTHING: Mapping[str, Any] = {}
_Calls = Annotated[list[dict[str, Any] | None], BeforeValidator(lambda value: decoded(value) or [])]


class Message(Fields):
    other_names = {"speaker": "role", "text": "content utterance message parts", "items": "item item_ids item_id"}
    speaker: Name
    text: Annotated[Text, Field(max_length=MAX_CHARACTERS), BeforeValidator(joined_parts)]
    items: Several = Field(default_factory=list)
    entities: Several = Field(default_factory=list)
    filters: Filters = None
    logged_filters: _Calls = Field(default_factory=list)
    """The arguments of the search calls that answered it. None stands for those that could not be read."""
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
    other_names = {"id": "dialogue dialogue_id conversation_id chat_id session_id", "turns": "messages contents"}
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
    logged_filters: Sequence[Mapping[str, Any] | None]
    turn: int | None
    rest: Mapping[str, Any]

    @classmethod
    def of(cls, where: str, message: Message) -> "Placed":
        links = tuple(message.items), tuple(message.entities)
        labels = message.filters, tuple(message.logged_filters)
        rest = message.rest or _NOTHING
        return cls(where, message.written, message.role, message.text, *links, *labels, message.turn, rest)

    def at(self, field: str) -> str:
        return self.where + self.names.get(field, field)

    @property
    def speaker(self) -> Speaker:
        if self.role not in _SPEAKERS:
            raise InputError(f"{self.at('speaker')}: {unknown('speaker', self.role, _SPEAKERS)}")
        return _SPEAKERS[self.role]


def with_role_and_words(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """The message with a role and a content, where its layout has them elsewhere.

    LangChain's role is its `type`, which may stand beside its `data`. An item of OpenAI's Responses that is a call or
    reasoning has no role. A refusal has its words in `refusal`.
    """
    if Message.name_in(message, "speaker") not in message:
        kind = message.get("type")
        if is_unseen(message):
            return {**message, "role": "tool"}
        if isinstance(kind, str) and kind in ROLES:
            inner = message.get("data")
            return {**(inner if isinstance(inner, Mapping) else message), "role": kind, "type": None}
    if message.get("refusal") and not message.get(content := Message.name_in(message, "text")):
        return {**message, content: message["refusal"], "refusal": None}
    return message


def with_tool_use_marked(message: Any) -> Any:
    """A message as it is validated. A tool's call or result, which may be of any size and shape, loses its content."""
    if not isinstance(message, Mapping):
        return message
    message = with_role_and_words(message)
    role, content = Message.name_in(message, "speaker"), Message.name_in(message, "text")
    body = message.get(content)
    has_unseen_parts = isinstance(body, list) and any(map(is_unseen, body))
    has_no_words = not joined_parts(body) or (isinstance(body, str) and body.lower() in MISSING)
    if (has_no_words and (has_unseen_parts or has_call_field(message))) or _is_backstage(message.get(role)):
        return {**message, role: "tool", content: ""}
    return message


def _is_backstage(role: object) -> bool:
    return str(role).strip().lower() in _BACKSTAGE


def is_system_a_prompt(dialogues: Sequence[Sequence[Placed]]) -> bool:
    """Whether `system` stands for instructions in this file. In research corpora it is the recommender."""
    others = {"tool", *(role for role, speaker in _SPEAKERS.items() if speaker == "recommender")} - {"system"}
    if any(message.role in others for messages in dialogues for message in messages):
        return True
    has_roles = all(plain(messages[0].names["speaker"]) == "role" for messages in dialogues)
    later = (message for messages in dialogues for message in dropwhile(lambda first: first.role == "system", messages))
    return has_roles and not any(message.role == "system" for message in later)
