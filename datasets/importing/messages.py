"""Prepares an export's messages for the reader of logs, which knows a tool's call only by its filters."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ...core.errors import InputError, listed
from ..files.fields import MISSING
from ..own.messages import ROLES, Message, with_role_and_words
from ..own.parts import ToolCall, decoded, joined_parts, tool_calls, without_calls
from .mapping import ExportMapping


def calls_in(message: Mapping[str, Any]) -> list[ToolCall]:
    message = with_role_and_words(message)
    return tool_calls(message, message.get(Message.name_in(message, "text")))


class MessagePreparer:
    def __init__(self, mapping: ExportMapping, tool: str | None) -> None:
        self._mapping, self._tool = mapping, tool
        self.calls = Counter[str]()
        """How often each tool was called."""
        self.examples: dict[str, Any] = {}
        """A value of each of the searches' filters."""

    def with_role(self, where: str, message: Any) -> Any:
        """The message, with a role that is known, and with the content parts that a cell holds as JSON."""
        if not isinstance(message, Mapping):
            return message
        message = self._mapping.with_role(with_role_and_words(message))
        role = message.get(Message.name_in(message, "speaker"))
        if isinstance(role, str | int) and (name := str(role).strip()) and name.lower() not in ROLES:
            raise InputError(
                f"{where}: Unknown speaker '{name[:60]}'. Say who it is, as in --speakers '{name[:60]}=customer'. "
                f"The roles are {listed(['customer', 'assistant', 'tool'])}, and * stands for every other name."
            )
        content = Message.name_in(message, "text")
        parts = decoded(message.get(content))
        if isinstance(parts, list) and parts and all(isinstance(part, Mapping) and "type" in part for part in parts):
            return {**message, content: parts}
        return message if content in message else {**message, content: ""} if calls_in(message) else message

    def prepared(self, where: str, message: Any) -> Any:
        """The same, with the arguments of its calls of the search tool as `logged_filters`."""
        message = self.with_role(where, message)
        if not isinstance(message, Mapping) or not (calls := calls_in(message)):
            return message
        self.calls.update(call.name for call in calls)
        searches = [self._mapping.filters(where, call.arguments) for call in calls if call.name == self._tool]
        for filters in filter(None, searches):
            self.examples |= {name: value for name, value in filters.items() if value not in (None, "", [], {})}
        words = joined_parts(message[Message.name_in(message, "text")])
        is_silent = not words or str(words).lower() in MISSING
        backstage = {Message.name_in(message, "speaker"): "tool"} if is_silent else {}
        return {**without_calls(message), **backstage, "logged_filters": searches}
