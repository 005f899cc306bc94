"""What is stored of a search: its trials, and how each ended."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Literal

from pydantic import BaseModel

from ...core.reading import File
from ...core.versioned import read_versioned
from ...core.writing import replace_file
from ...metrics import Metric
from ..run.curves import best_so_far
from ..store.folder import SEARCHES
from ..store.record import Curves
from .space import Point

FORMAT_VERSION = 1
LEAST_FINISHED = 4
"""No trial is stopped early before this many have trained to their end."""
_FILE = "search.json"

State = Literal["unfinished", "paused", "complete", "stopped early", "failed"]
"""A trial is `paused` by a limit on calls, or by a service that does not answer."""


class Trial(BaseModel):
    number: int
    """Counted from 1."""
    point: Point
    drawn_after: int
    """How many trials there were before its batch. It is judged against those alone, whenever it is resumed."""
    state: State = "unfinished"
    score: float | None = None
    """Only a complete trial has one."""
    cause: str = ""
    """Why it is not complete."""
    curves: Curves = {}


class StoredSearch(BaseModel):
    format_version: int = FORMAT_VERSION
    subject: str
    """The same for all searches of one system, preset, task and data, whatever their spaces."""
    space: dict[str, str]
    trials: list[Trial] = []

    @classmethod
    def read(cls, folder: Path) -> "StoredSearch | None":
        """None if the folder has none. Raises `InputError` for a damaged one."""
        path = folder / _FILE
        return read_versioned(File.read(path), cls, FORMAT_VERSION) if path.exists() else None

    def save(self, folder: Path) -> None:
        replace_file(folder / _FILE, self.model_dump_json(indent=1).encode())

    def count(self, *states: State) -> int:
        return sum(trial.state in states for trial in self.trials)

    def best(self, metric: Metric) -> Trial | None:
        """The complete trial with the best score. Of equal ones it is the first."""
        gains = {place: metric.gain(trial.score) for place, trial in enumerate(self.trials) if trial.score is not None}
        return self.trials[max(gains, key=gains.__getitem__)] if gains else None


def other_trials(subject: str, out: Path, own_folder: Path) -> int:
    """How many trials the other searches of a subject have ended."""
    others = (StoredSearch.read(folder) for folder in (out / SEARCHES).glob("*/") if folder != own_folder)
    return sum(
        other.count("complete", "stopped early", "failed") for other in others if other and other.subject == subject
    )


def medians(trials: Sequence[Trial]) -> dict[str, list[float]]:
    """The median stopping rule (Golovin et al., 2017), with each trial's best score so far in place of its mean.

    By training and epoch, it gives the median over the complete trials, for as long as enough of them have that epoch.
    """
    reached: dict[str, dict[int, list[float]]] = {}
    for trial in (trial for trial in trials if trial.state == "complete"):
        for name, curve in trial.curves.items():
            scores = [best_so_far(curve[: epoch + 1]) for epoch in range(len(curve))]
            if None not in scores:
                for epoch, score in enumerate(scores):
                    reached.setdefault(name, {}).setdefault(epoch, []).append(score or 0.0)
    return {
        name: [median(scores) for scores in by_epoch.values() if len(scores) >= LEAST_FINISHED]
        for name, by_epoch in reached.items()
    }
