"""What only some tasks can do. A task subclasses those that it has, and the harness tells them by `isinstance`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Generic, NamedTuple

from ...datasets import Dataset, Dialogue
from ...datasets.files.user_file import UserFile
from ...datasets.model import TaskName
from ...metrics import Metric
from ..config.run_config import RunConfig
from .base import C, Line, Question, Scored, Setup, StoredRun, Task
from .prediction_files import Pairs


class FileTask(Task[C]):
    """Its examples can be exported, and its predictions scored from a user's file."""

    @abstractmethod
    def read_file(self, file: UserFile, layout: str | None, ids: Sequence[str], dataset: Dataset) -> Pairs:
        """A user's predictions. `ids` are the examples', in order, and `layout` is `--layout` in lower case."""

    def check_file(self, file: UserFile, raw: Sequence[Any], questions: Sequence[Question]) -> None:
        """Raises `InputError` if what `read_file` gave for the examples shows that it was made for others."""

    @abstractmethod
    def from_file(self, raw: Sequence[Any], dataset: Dataset, depth: int | None) -> tuple[list[Line], list[str]]:
        """What `read_file` gave, as it is stored, and notes on how it was read."""

    def export_records(self, dataset: Dataset) -> dict[str, list[Line]]:
        """The JSON Lines files, by name, that an outside system needs besides the queries and the catalogue."""
        return {}


class RankingTask(FileTask[C]):
    """A prediction is a ranked list of items, which has a depth."""

    @abstractmethod
    def qrels(self, questions: Sequence[Question], dataset: Dataset, protocol: str) -> str:
        """The labels in TREC's layout."""

    @abstractmethod
    def repeat_share(self, dialogues: Sequence[Dialogue]) -> float | None:
        """The share of targets that their dialogue has already mentioned. None if there is no target."""

    @abstractmethod
    def without_unknown_titles(self, scored: Scored[C]) -> Scored[C]:
        """With the titles that the catalogue lacks taken out of the rankings, which its options then say."""

    @abstractmethod
    def unresolved_titles(self, run: StoredRun) -> list[Line]:
        """Each title in the predictions that was not simply one item: its `name`, `kind`, `count` and `candidates`."""


class DialogueTask(Task[C]):
    """An example is a dialogue, unless `--every-turn` makes one of each turn that has a label."""

    per_turn = False

    @abstractmethod
    def turn_questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        """The examples under `--every-turn`. Raises `InputError` if only the dialogues' ends have labels."""

    @abstractmethod
    def unscored_turns(self, dialogues: Sequence[Dialogue], dataset: Dataset, *, every_turn: bool) -> list[str]:
        """Notes on the turns that are no examples."""


class JudgedTask(Task[C]):
    """A prediction is text that a judge can rate."""

    rubric: ClassVar[str]
    """What `bench judge` rates it on by default."""

    @abstractmethod
    def predicted_turns(self, run: StoredRun) -> list[list[list[str]]]:
        """For each prediction, the [speaker, text] of each turn that it adds to its dialogue."""


class TalkTask(JudgedTask[C]):
    """A prediction is a conversation with a simulated customer. It runs only when it is asked for."""

    options: ClassVar[tuple[str, ...]]
    """The fields of a configuration that only this task reads."""
    by_round: ClassVar[Mapping[int, Metric]]
    """The headline metric after each number of rounds."""

    @abstractmethod
    def setups(self, config: RunConfig, dataset: Dataset) -> list[Setup]:
        """Each system runs under each. Raises `InputError` for options that do not fit."""

    @abstractmethod
    def fitted_tasks(self, config: RunConfig, offered: Collection[str]) -> list[TaskName]:
        """The tasks that a system is fitted for. `offered` are those that it and the dataset both have."""

    @abstractmethod
    def takes_llm(self, config: RunConfig) -> bool:
        """Whether the customer is the model of `--llm`."""


class Breakdown(NamedTuple):
    """A number that scores are broken down by in figures."""

    axis: str
    edges: tuple[int, ...]
    """Where each range of it starts."""

    @property
    def names(self) -> list[str]:
        """Of the ranges, such as `0`, `1-2` and `3+`."""
        closed = (str(start) if end == start + 1 else f"{start}-{end - 1}" for start, end in pairwise(self.edges))
        return [*closed, f"{self.edges[-1]}+"]


TURN_RANGES = Breakdown("turn of the dialogue", (0, 3, 5, 7, 9, 13))
"""Those of figures and of `--by turn`."""


class BreakdownTask(Task[C]):
    """Figures can show its scores by ranges of a number, such as the turn."""

    breakdowns: ClassVar[Mapping[str, Breakdown]]

    @abstractmethod
    def numbered_cases(self, cases: Sequence[C]) -> dict[str, tuple[Sequence[C], Sequence[int]]]:
        """For each of `breakdowns`: the cases to score, and each one's number."""


class Parts(ABC, Generic[C]):
    """What examples can be cut into, such as filter keys, so that each part is scored by itself."""

    name: ClassVar[str]
    metrics: ClassVar[Sequence[Metric]]
    """Those to show for a part. The last is the one that checks go by."""

    @abstractmethod
    def cut(self, cases: Sequence[C]) -> Mapping[str, Sequence[C]]:
        """The cases of each part, which hold nothing of the other parts."""

    @abstractmethod
    def size(self, cases: Sequence[C]) -> int:
        """How often the labels have the part."""

    @abstractmethod
    def errors(self, cases: Iterable[C], seeds: int) -> Line:
        """Counts of the kinds of error in one part, as means over the seeds. `cases` are those of all the seeds."""


class PartedTask(Task[C]):
    """Its examples have parts."""

    parts: Parts[C]
