"""Finds the dialogues that a field marks."""

from pydantic import TypeAdapter, ValidationError

from ...core.errors import unknown
from ...datasets import InputError
from ...datasets.own.kept_fields import MUST_PASS, named
from ..analysis.fields import DialogueFields

_YES_OR_NO = TypeAdapter(bool)


def marked_must_pass(fields: DialogueFields) -> set[str]:
    """The dialogues with a yes in `must_pass`. Raises `InputError` for a value that is neither yes nor no."""
    return {id for name in named(MUST_PASS, fields.stored) for id in marked_by(fields, name)}


def marked_by(fields: DialogueFields, rule: str) -> set[str]:
    """The dialogues with `FIELD=VALUE` or, for a bare `FIELD`, with a yes in it."""
    name, has_value, wanted = (part.strip() for part in rule.partition("="))
    field = fields.find(name)
    if field is None:
        raise unknown("field", name, fields.readable)
    values = {id: value.strip() for id, value in fields.values(field).items()}
    if has_value:
        return {id for id, value in values.items() if value.casefold() == wanted.casefold()}
    return {id for id, value in values.items() if _is_yes(value, field, id)}


def _is_yes(value: str, field: str, dialogue: str) -> bool:
    try:
        return _YES_OR_NO.validate_python(value.removesuffix(".0") or False)
    except ValidationError:
        raise InputError(f"the {field} of dialogue '{dialogue}' is neither true nor false.") from None
