"""Dialogues that a field marks as ones that must always be right."""

from collections.abc import Iterator

from pydantic import TypeAdapter, ValidationError

from ...datasets import InputError
from ...datasets.common.errors import listed, unknown
from ...datasets.common.plurals import counted
from ...datasets.own.kept_fields import MUST_PASS, named
from ..analysis.fields import DialogueFields
from ..analysis.results import Table
from ..analysis.scoring import RunScorer
from ..analysis.slices import Slicer
from ..tasks.base import is_unanswered
from .baseline import Expected
from .rules import Rules
from .verdict import Finding

_WHAT = "must-pass"
_YES_OR_NO = TypeAdapter(bool)


def must_pass(expected: Expected, table: Table, rules: Rules) -> Iterator[Finding]:
    """Of a table with one row. Each example of a marked dialogue must be right in every seed."""
    if not table.task.right_when:
        return
    fields = Slicer(table).fields
    try:
        marked = {id for name in named(MUST_PASS, fields.stored) for id in _marked(fields, name)}
        for rule in rules.must_pass:
            if not (own := _marked(fields, rule)):
                raise InputError(f"no dialogue has {rule}.")
            marked |= own
    except InputError as error:
        yield Finding(expected.title, _WHAT, "failed", str(error))
        return
    if not marked:
        return
    if wrong := _wrong(table, marked):
        detail = f"wrong in {len(wrong):,} of {counted(len(marked), 'marked dialogue')} ({listed(wrong, 10)})"
        yield Finding(expected.title, _WHAT, "failed", detail)
    else:
        yield Finding(expected.title, _WHAT, "passed", f"right in {counted(len(marked), 'marked dialogue')}")


def _marked(fields: DialogueFields, rule: str) -> set[str]:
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


def _wrong(table: Table, marked: set[str]) -> list[str]:
    wrong: dict[str, None] = {}
    for run in table.entries[0].runs:
        scorer = RunScorer(run)
        lines = {line["id"]: line for line in scorer.stored.lines}
        for case in scorer.scored(table.protocol).cases:
            line = lines[case.id]
            if case.dialogue in marked and (is_unanswered(line) or not table.task.describe(case, line, 1).right):
                wrong[case.dialogue] = None
    return list(wrong)
