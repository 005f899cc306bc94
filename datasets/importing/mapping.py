"""The user's account of an export: which records count, and what their fields and speakers are."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from ...core.errors import InputError, require_known, unknown
from ..arguments import ArgumentMapping
from ..files.fields import plain
from ..own.messages import ROLES, Message, Row

COLUMNS = {
    **{name: name for name in ("dialogue", "text", "turn", "items", "filters", "input", "output", "arguments")},
    **{"speaker": "role", "time": "timestamp", "tool": "tool_name"},
}
"""What a column can stand for, with the name that it is then read under."""
_ANYONE_ELSE = "*"
_FALSE: tuple[object, ...] = (None, False, "", [], {})
"""What JMESPath takes as false."""


class ExportMapping:
    def __init__(
        self,
        columns: Mapping[str, str],
        speakers: Mapping[str, str],
        where: str | None,
        mapping: str | None,
        arguments: str | None,
    ) -> None:
        self._columns = {meaning.strip().lower(): column for meaning, column in columns.items()}
        self._speakers = {name.strip().casefold(): role.strip().lower() for name, role in speakers.items()}
        require_known("name in --columns", self._columns, COLUMNS)
        require_known("role in --speakers", self._speakers.values(), ROLES)
        self._where, self._mapping = _compiled("--where", where), _compiled("--mapping", mapping)
        _compiled("--arguments", arguments)
        self.arguments = ArgumentMapping(arguments)
        self.selects, self.reshapes = where is not None, mapping is not None
        self._taken = {
            plain(name)
            for meaning, column in self._columns.items()
            for name in (column, COLUMNS[meaning], *(Row.names(meaning) if meaning != "dialogue" else ()))
        }
        """The names that a renamed record must not have, or they would be read in place of the user's columns."""

    @property
    def header(self) -> list[Collection[str]]:
        """What the header of a table must have: one name from each."""
        if self.reshapes:
            return []
        given: list[Collection[str]] = [[column] for column in self._columns.values()]
        return given or [[*Row.names("speaker"), "input", "messages"], [*Row.names("text"), "output", "messages"]]

    def selected(self, where: str, record: dict[str, Any]) -> bool:
        return self._where is None or _search(self._where.search, "--where", where, record) not in _FALSE

    def records(self, where: str, record: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """What the record is mapped to, with the usual names for its columns."""
        mapped = _search(self._mapping.search, "--mapping", where, record) if self._mapping else record
        for each in mapped if isinstance(mapped, list) else [mapped]:
            if not isinstance(each, dict):
                raise InputError(
                    f"{where}: --mapping must give an object, such as {{id: ..., messages: ...}}, or a list of those. "
                    "To leave records out, use --where."
                )
            yield self._renamed(where, each) if self._columns else each

    def with_role(self, message: Mapping[str, Any]) -> Mapping[str, Any]:
        """The message, with the role that its speaker stands for."""
        field = Message.name_in(message, "speaker")
        if not self._speakers or field not in message:
            return message
        name = "" if message[field] is None else str(message[field]).strip().casefold()
        is_unknown = name and name not in ROLES
        role = self._speakers.get(name) or (self._speakers.get(_ANYONE_ELSE) if is_unknown else None)
        return {**message, field: role} if role else message

    def filters(self, where: str, arguments: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
        """The filters among a call's arguments. None if they cannot be read."""
        filters = None if arguments is None else _search(self.arguments.filters, "--arguments", where, arguments)
        return filters if isinstance(filters, dict) else None

    def _renamed(self, where: str, record: dict[str, Any]) -> dict[str, Any]:
        by_name = {plain(name): value for name, value in record.items()}
        renamed = {name: value for name, value in record.items() if plain(name) not in self._taken}
        for meaning, column in self._columns.items():
            if plain(column) in by_name:
                renamed[COLUMNS[meaning]] = by_name[plain(column)]
            elif meaning in ("dialogue", "speaker"):  # a JSON record may leave out the others where they are empty
                raise InputError(f"{where}: {unknown('column', column, record)}")
        return renamed

    def require_columns(self, names: Collection[str]) -> None:
        """Raise `InputError` for a column that no record had. `names` are those of the renamed records."""
        for meaning, column in self._columns.items():
            if COLUMNS[meaning] not in names:
                raise unknown("column", column, names)


def _compiled(flag: str, expression: str | None) -> ParsedResult | None:
    try:
        return None if expression is None else jmespath.compile(expression)
    except (JMESPathError, RecursionError) as error:
        raise InputError(f"{flag} is no JMESPath expression: {error}") from error


def _search(search: Callable[[Mapping[str, Any]], Any], flag: str, where: str, record: Mapping[str, Any]) -> Any:
    try:
        return search(record)
    except (JMESPathError, TypeError) as error:
        raise InputError(f"{where}: {flag} fails on it: {error}") from error
