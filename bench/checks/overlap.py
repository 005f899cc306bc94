"""Finds the dialogues that a baseline and a run both have, so that a test set can grow."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...core.digest import digest
from ...core.plurals import counted
from ...datasets import InputError
from ...metrics import Metric
from ...metrics.base import Unscorable
from ..analysis.results import SystemScores, Table
from ..analysis.signatures import Signature
from ..analysis.slices import restricted
from ..tasks.abilities import RankingTask
from ..tasks.base import Line
from .baseline import Expected, Roster
from .stored_scores import pack, unpack

_LEAST_SHARE = 0.5
"""Of the baseline's dialogues, that a run must have."""
_ADDED_FIELDS = ("filters", "filter_keys")
"""A ranking's label lacks these in a baseline that is from before they were stored, or before they were labelled."""


class Incomparable(Exception):
    """The message says why."""


class Overlap(NamedTuple):
    """The dialogues that both sides have, with the same labels."""

    ids: Sequence[str]
    places: Sequence[int]
    """Where the baseline has each of them."""
    entry: SystemScores
    """The run's scores on them."""
    is_whole: bool
    """Whether they are all of the baseline's."""
    all_ids: Sequence[str]
    """All the dialogues that the run scores, in the order of its statistics."""
    note: str = ""


def roster(table: Table) -> Roster:
    """Of the dialogues that a table scores."""
    marks = _marks(table).values()
    return Roster(shared=table.entries[0].first.scored.shared, dialogues=pack(" ".join(map(":".join, marks))))


def overlap(expected: Expected, then: Roster | None, table: Table, metrics: Sequence[Metric]) -> Overlap:
    """Of a table with one row. Raises `Incomparable`, or `InputError` for a damaged baseline."""
    if expected.every_turn != table.record.every_turn:
        raise Incomparable(f"only the {'baseline' if expected.every_turn else 'run'} was made with --every-turn")
    (entry,) = table.entries
    scored = entry.first.scored
    ids = list(dict.fromkeys(case.dialogue for case in scored.cases))
    if table.conditions == expected.signature:
        _require_size(expected, len(ids))
        return Overlap(ids, list(range(len(ids))), entry, is_whole=True, all_ids=ids)
    but_for_examples = replace(expected.signature, examples=table.conditions.examples)
    if but_for_examples != table.conditions:
        raise Incomparable(but_for_examples.difference(table.conditions))
    if then is None:
        common = _appended_to(expected, table, ids)
        note = f"{counted(len(ids) - len(common), 'dialogue')} new"
        return Overlap(common, list(range(len(common))), restricted(entry, common, metrics), True, ids, note)
    if then.shared != scored.shared:
        raise Incomparable("they differ in the catalogue")
    try:
        stored = [mark.partition(":") for mark in unpack(then.dialogues).split()]
    except ValueError:
        raise damaged(expected, "its roster") from None
    _require_size(expected, len(stored))
    before = {key: (place, labels) for place, (key, _, labels) in enumerate(stored)}
    marks = _marks(table)
    kept = {id: before[key] for id, (key, _) in marks.items() if key in before}
    unfiltered = _marks(table, without=_ADDED_FIELDS) if isinstance(table.task, RankingTask) else marks
    places = {id: place for id, (place, labels) in kept.items() if labels in (marks[id][1], unfiltered[id][1])}
    counts = {
        "new": len(ids) - len(kept),
        "gone": len(stored) - len(kept),
        "labelled differently": len(kept) - len(places),
    }
    note = ", ".join(f"{counted(count, 'dialogue')} {what}" for what, count in counts.items() if count)
    if len(places) < _LEAST_SHARE * len(stored):
        raise Incomparable(
            f"only {len(places):,} of the baseline's {len(stored):,} dialogues are as they were ({note})"
        )
    part = restricted(entry, places, metrics)
    return Overlap(list(places), list(places.values()), part, len(places) == len(stored), ids, note)


def _marks(table: Table, without: Sequence[str] = ()) -> Mapping[str, tuple[str, str]]:
    """For each scored dialogue, in order: a hash of its id, and one of its labels."""
    scores = table.entries[0].first
    labels = {label["id"]: label for label in scores.stored.labels}
    by_dialogue: dict[str, list[Line]] = {}
    for case in scores.scored.cases:
        answer = table.task.right_answer(labels[case.id])
        by_dialogue.setdefault(case.dialogue, []).append({name: answer[name] for name in answer if name not in without})
    return {id: (digest(id)[:12], digest(answers)[:6]) for id, answers in by_dialogue.items()}


def _appended_to(expected: Expected, table: Table, ids: Sequence[str]) -> Sequence[str]:
    """A baseline without a roster is still found if the new dialogues all come after its own, or all before."""
    size = max((len(score.dialogues.split()) for score in expected.scores.values()), default=0)
    for candidates in (ids[:size], ids[-size:]) if 0 < size < len(ids) else ():
        if _signature_of(set(candidates), table) == expected.signature:
            return candidates
    raise Incomparable(expected.signature.difference(table.conditions))


def _signature_of(dialogues: set[str], table: Table) -> Signature | None:
    try:
        part = table.entries[0].first.stored.only(lambda label, _: label["dialogue"] in dialogues)
        return Signature.of(table.record, table.protocol, table.task.scored(part, table.protocol))
    except Unscorable:
        return None


def _require_size(expected: Expected, dialogues: int) -> None:
    for name, score in expected.scores.items():
        try:
            size = score.size
        except ValueError:
            size = 0
        if size != dialogues:
            raise damaged(expected, name)


def damaged(expected: Expected, name: str) -> InputError:
    return InputError(f"The baseline is damaged at {expected.title}, {name}. Restore it, or use --update.")
