"""Scores of parts of a table: by a field of the dialogues, by turn, by kind of target, or by the task's own part."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...datasets import InputError
from ...datasets.files.fields import plain
from ...datasets.own.kept_fields import named
from ...metrics import Metric
from ..tasks.abilities import TURN_RANGES, RankingTask
from ..tasks.base import Line
from .fields import DialogueFields
from .results import SystemScores, Table
from .target_slices import TARGET_SLICES, TargetSlices

TURN, TURN_NUMBER = "turn", "turn-number"
"""The first gives ranges of turns, and the second single ones."""
NO_VALUE = "(none)"
MAX_SLICES = 200


class Slice(NamedTuple):
    value: str
    table: Table
    errors: Mapping[SystemScores, Line]
    """For a task's own part: each row's counts of the kinds of error."""


class Slicer:
    def __init__(self, table: Table) -> None:
        self._table = table
        seeds = (scores for entry in table.entries for scores in entry.by_seed)
        self._latest = max(seeds, key=lambda scores: scores.run.record.requested)
        """Where runs differ in their fields or their training data, the one that was last asked for counts."""
        self.fields = DialogueFields(self._latest.run, self._latest.stored.labels)

    @property
    def choices(self) -> list[str]:
        """What the table may be shown by without being asked."""
        parts, per_turn = self._table.parts, self._table.per_turn
        return [*([parts.name] if parts else []), *([TURN] if per_turn else []), *self.fields.kept]

    @property
    def all_choices(self) -> list[str]:
        """All that it can be sliced by."""
        return list(dict.fromkeys([*self.choices, *self._on_request, *self.fields.readable]))

    @property
    def _on_request(self) -> list[str]:
        task = self._table.task
        return [
            *([TURN_NUMBER] if self._table.per_turn else []),
            *(TARGET_SLICES if isinstance(task, RankingTask) else []),
        ]

    def find(self, by: str, value: str = "") -> str | None:
        """The choice of this name. Raises `InputError` if that takes the dataset, and the dataset cannot be read.

        A user's field wins over a choice of `_on_request`. With a number as its `value`, `turn` means a single turn.
        """
        if shown := next((name for name in self.choices if plain(name) == plain(by)), None):
            return TURN_NUMBER if shown == TURN and self._table.per_turn and value.isdecimal() else shown
        built_in = next((name for name in self._on_request if plain(name) == plain(by)), None)
        return built_in if built_in and not named(by, self.fields.readable) else self.fields.find(by)

    def of_targets(self, by: str) -> TargetSlices | None:
        """How `by` divides an example's targets, if it does. `by` is from `find`."""
        if by in TARGET_SLICES and by not in self.fields.readable:
            return TARGET_SLICES[by](self._latest.scored.cases)
        return None

    def is_part(self, by: str) -> bool:
        return self._table.parts is not None and by == self._table.parts.name

    def namer(self, by: str) -> Callable[[str, int | None], str]:
        """Gives the slice of an example, from its dialogue and turn. Values that differ only in case are one."""
        if by == TURN and self._table.per_turn:
            ranges = TURN_RANGES.names
            return lambda _, turn: ranges[bisect_right(TURN_RANGES.edges, turn or 0) - 1]
        if by == TURN_NUMBER and by not in self.fields.readable:
            return lambda _, turn: str(turn)
        spelled: dict[str, str] = {}
        values = {id: spelled.setdefault(value.casefold(), value) for id, value in self.fields.values(by).items()}
        return lambda dialogue, _: values.get(dialogue, NO_VALUE)

    def slices(self, by: str, metrics: Sequence[Metric], dialogues: Iterable[str] | None = None) -> list[Slice]:
        """Of all dialogues, or of these. `by` is from `find`. Raises `InputError` if it has too many values."""
        table = self._table
        parts = table.parts if self.is_part(by) else None
        targets = self.of_targets(by)
        kept = None if dialogues is None else set(dialogues)
        entries: dict[str, list[SystemScores]] = {}
        errors: dict[str, dict[SystemScores, Line]] = {}
        for entry in table.entries:
            by_value: dict[str, SystemScores] = {}
            cases_of_all_seeds: dict[str, list[Any]] = {}
            for seed, scores in sorted(entry.seeds.items()):
                all_cases = [case for case in scores.scored.cases if kept is None or case.dialogue in kept]
                # The dialogues that have a part differ from run to run, so each part has a row for all of them.
                places = _places(all_cases) if parts else None
                groups = parts.cut(all_cases) if parts else self._groups(by, all_cases, targets)
                for value, cases in groups.items():
                    size = parts.size(cases) if parts else sum(map(table.task.weight, cases))
                    part = replace(scores.scored, cases=cases, n=size)
                    sliced = by_value.setdefault(value, SystemScores(entry.label, is_part=True))
                    sliced.seeds[seed] = scores.of_part(part, entry.comparable(metrics), places)
                    cases_of_all_seeds.setdefault(value, []).extend(cases)
            for value, sliced in by_value.items():
                entries.setdefault(value, []).append(sliced)
                if parts:
                    errors.setdefault(value, {})[sliced] = parts.errors(cases_of_all_seeds[value], len(entry.seeds))
        slices = []
        for value in sorted(entries, key=targets.values.index if targets else in_order):
            size = max(summary.n for entry in entries[value] for summary in entry.summaries)
            part_table = replace(table, n=size, entries=entries[value], slice=f"{by}:{value}")
            slices.append(Slice(value, part_table, errors.get(value, {})))
        return slices

    def _groups(self, by: str, cases: Sequence[Any], targets: TargetSlices | None) -> Mapping[str, Sequence[Any]]:
        groups: dict[str, list[Any]] = {}
        if targets:
            for value, part in (pair for case in cases for pair in targets.cut(case).items()):
                groups.setdefault(value, []).append(part)
            return groups
        name = self.namer(by)
        for case in cases:
            groups.setdefault(name(case.dialogue, case.turn), []).append(case)
        if len(groups) > MAX_SLICES:
            raise InputError(
                f"{by} has {len(groups):,} values, and the limit is {MAX_SLICES}. Slice by a coarser field."
            )
        return groups


def restricted(entry: SystemScores, dialogues: Iterable[str], metrics: Sequence[Metric]) -> SystemScores:
    """A row's scores on some of its dialogues, whose rows are in the order given."""
    places = {id: place for place, id in enumerate(dialogues)}
    part = SystemScores(entry.label, is_part=True)
    for seed, scores in entry.seeds.items():
        cases = [case for case in scores.scored.cases if case.dialogue in places]
        part.seeds[seed] = scores.of_part(replace(scores.scored, cases=cases), metrics, places)
    return part


def _places(cases: Sequence[Any]) -> dict[str, int]:
    return {id: place for place, id in enumerate(dict.fromkeys(case.dialogue for case in cases))}


def in_order(value: str) -> tuple[bool, int, str]:
    """Texts, then numbers and their ranges by size, and no value last."""
    start = re.fullmatch(r"(\d+)(?:-\d+|\+)?", value)
    return value == NO_VALUE, int(start[1]) if start else -1, value.casefold()
