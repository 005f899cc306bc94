"""Dialogues that a field marks as ones that must always be right."""

from collections.abc import Iterator

from ...core.errors import listed
from ...core.plurals import counted
from ...datasets import InputError
from ..analysis.fields import marked_by, marked_must_pass
from ..analysis.results import Table
from ..analysis.slices import Slicer
from ..tasks.base import is_unanswered
from .baseline import Expected
from .rules import Rules
from .verdict import Finding

_WHAT = "must-pass"


def must_pass(expected: Expected, table: Table, rules: Rules) -> Iterator[Finding]:
    """Of a table with one row. Each example of a marked dialogue must be right in every seed."""
    if not table.task.right_when:
        return
    fields = Slicer(table).fields
    try:
        marked = marked_must_pass(fields)
        if len(marked) < expected.must_pass:
            then = counted(expected.must_pass, "marked dialogue")
            raise InputError(f"the baseline has {then}, and the run {len(marked):,}. If that is meant, use --update.")
        for rule in rules.must_pass:
            if not (by_rule := marked_by(fields, rule)):
                raise InputError(f"no dialogue has {rule}.")
            marked |= by_rule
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


def _wrong(table: Table, marked: set[str]) -> list[str]:
    wrong: dict[str, None] = {}
    for scores in table.entries[0].by_seed:
        for case, line in scores.examples():
            if case.dialogue in marked and (is_unanswered(line) or not table.task.describe(case, line, 1).right):
                wrong[case.dialogue] = None
    return list(wrong)
