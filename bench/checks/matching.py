"""Which runs of a folder a line of the baseline is held against: those that were made last."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...datasets.model import TaskName
from ..analysis.versions import without_stale_seeds
from ..store.folder import Run
from ..store.record import Record
from .baseline import Expected


class Key(NamedTuple):
    """What tells one row from another."""

    system: str
    dataset: str
    task: TaskName
    setup: str | None
    split: str
    label: str
    limit: int | None
    preset: str | None
    llm: str | None
    every_turn: bool

    @classmethod
    def of(cls, of: Record | Expected) -> "Key":
        llm = of.llm if isinstance(of, Expected) else of.backbones.get("llm")
        return cls(
            of.system, of.dataset, of.task, of.setup, of.split, of.label, of.limit, of.preset, llm, of.every_turn
        )

    @property
    def subject(self) -> tuple[str | None, ...]:
        """The system and the data. Rows that share these are versions of one thing, which a check compares."""
        return self.system, self.dataset, self.task, self.setup, self.split

    @property
    def title(self) -> str:
        turns = "every turn" if self.every_turn else None
        return " · ".join(filter(None, [self.label, self.dataset, self.task, self.setup or turns]))


Rows = Mapping[Key, Sequence[Run]]


def latest_rows(runs: Sequence[Run]) -> dict[Key, list[Run]]:
    """Each row's seeds. Of runs from before and after a change of code, those that were last asked for count."""
    runs = without_stale_seeds(runs)
    latest = {Key.of(run.record): run.record.experiment for run in sorted(runs, key=lambda run: run.record.requested)}
    return {
        key: [run for run in runs if run.record.experiment == experiment and Key.of(run.record) == key]
        for key, experiment in sorted(latest.items(), key=repr)
    }


def judged_row(line: Key, rows: Rows, lines: Collection[Key], left_out: Collection[str] = ()) -> Key | None:
    """The row of the line's system that the latest command ran. Of several, it is the one most like the line.

    A row that has a line of its own, or whose label is `left_out`, stands for no other line.
    """
    candidates = [
        key
        for key in rows
        if key.subject == line.subject and (key == line or (key not in lines and key.label not in left_out))
    ]

    def precedence(key: Key) -> tuple[str, list[bool], str]:
        likeness = [ours == theirs for ours, theirs in zip(key, line, strict=True)]
        return last_command(rows[key]), likeness, max(run.record.requested for run in rows[key])

    return max(candidates, key=precedence, default=None)


def last_command(runs: Sequence[Run]) -> str:
    """When the last command that asked for one of the runs began."""
    return max(run.record.command for run in runs)
