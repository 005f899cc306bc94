"""What the harness asks of every task. `abilities.py` has what only some can do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from ...datasets import Dataset, Dialogue, Query, TrainingData
from ...datasets.model import Speaker, TaskName
from ...datasets.titles.finder import ItemFinder
from ...metrics import CatalogueItem, Metric
from ...metrics.cases import Case
from ...systems import Settings, System, Usage

C = TypeVar("C", bound=Case)

_AMOUNTS = [amount.name for amount in fields(Usage) if amount.name != "timing"]

Protocol = Literal["standard", "paper", "novel"]
Line = dict[str, Any]
"""One line of a run's JSON Lines files."""


class Question(NamedTuple):
    """An example, as the harness keeps it."""

    query: Query
    label: Line


@dataclass(frozen=True)
class StoredRun:
    """What a finished run is scored from."""

    labels: Sequence[Line]
    lines: Sequence[Line]
    """The predictions, in the labels' order."""
    catalogue: Sequence[Line]
    paper_speakers: Sequence[Speaker] = ("recommender",)
    recommender_only: bool = False
    depth: int | None = None
    """How many items the system was asked for, if that was said."""
    setup: str | None = None
    """The signature of the run's `Setup`."""
    setup_rules: Mapping[str, int] = field(default_factory=dict)
    every_turn: bool = False

    def only(self, is_kept: Callable[[Line, Line], bool]) -> "StoredRun":
        """The run with some of its examples, chosen by their labels and predictions."""
        kept = [pair for pair in zip(self.labels, self.lines, strict=True) if is_kept(*pair)]
        return replace(self, labels=[label for label, _ in kept], lines=[line for _, line in kept])

    @cached_property
    def items(self) -> dict[str, CatalogueItem]:
        """The catalogue, by id."""
        return {
            line["id"]: CatalogueItem(line["id"], line["title"], line["training_targets"], line.get("attributes"))
            for line in self.catalogue
        }


@dataclass(frozen=True)
class Scored(Generic[C]):
    """The part of a run that a protocol scores, ready for the metrics."""

    cases: Sequence[C]
    n: int
    """The number of targets in `recommend`, and otherwise of examples."""
    fingerprint: str
    """Of the examples, their labels and the catalogue. It is part of the signature, and so is `options`."""
    options: str
    remarks: Sequence[str] = ()
    """What must be said about the predictions beside their scores."""
    depth: int | None = None
    """The deepest cut-off that can be scored. None means any."""
    shortest_list: int | None = None
    """The fewest places that the protocol leaves in a ranking, unless the remarks already give that."""
    shared: str = ""
    """A fingerprint of what the scores depend on besides the examples, such as the catalogue."""
    label_origins: str = ""
    """A sentence on where the labels come from, unless they are all the dataset's own."""


class Storing(NamedTuple):
    """What it takes to turn a system's predictions into lines."""

    items: ItemFinder
    depth: int | None = None
    writes_masks: bool = False


class Setup:
    """The conditions under which a task tries a system. A task with a single way to do so uses this class as it is."""

    name: str | None = None
    """What tables call it."""
    signature: str | None = None
    """All of it that scores depend on."""
    rules: Mapping[str, int] = {}
    """Its numbers that scoring needs, by name."""

    def changes(self, system: type[System[Any]]) -> dict[str, str]:
        """What it changes about the system, for the system's label."""
        return {}

    def build(self, system: type[System[Any]], settings: Settings, dataset: Dataset) -> System[Any]:
        """The system that the harness fits and asks."""
        return system(settings)


class Description(NamedTuple):
    """One example in words."""

    label: list[str]
    prediction: list[str]
    right: bool | None = None
    note: str = ""


class Task(ABC, Generic[C]):
    """Makes examples, stores a system's predictions for them, and prepares both for the metrics."""

    name: ClassVar[TaskName]
    needs: ClassVar[TaskName]
    """What systems and datasets declare if they have this task."""
    title: ClassVar[str]
    """For captions."""
    demo: ClassVar[str]
    """The dataset that it runs on when none is named."""
    baselines: ClassVar[tuple[str, ...]]
    """The trivial systems that run beside whatever is asked for."""
    protocols: ClassVar[Mapping[Protocol, str]]
    """Each with what it means."""
    metrics: ClassVar[Sequence[Metric]]
    """The ones that tables show unless others are asked for."""
    headline: ClassVar[Metric]
    """What figures and warnings go by, unless the user chooses metrics."""
    diagnostic_metric: ClassVar[Metric]
    """The metric that shows best whether a single example got better or worse."""
    hidden_metrics: ClassVar[Sequence[Metric]] = ()
    """Computed always, for warnings and for `further_metrics`."""
    per_turn: ClassVar[bool] = True
    """Whether an example is a turn, so that a later query holds an earlier one's answer. If not, it is a dialogue."""
    right_when: ClassVar[str | None] = None
    """When a prediction is right, as words to follow a system's name. None if it is never simply right or wrong."""

    def further_metrics(self, occurs: Callable[[Metric], bool]) -> Sequence[Metric]:
        """The `hidden_metrics` to show beside `metrics`. `occurs` says whether one is above 0 for some row."""
        return ()

    def training_data(self, dataset: Dataset) -> TrainingData:
        """What a system may learn this task from."""
        return dataset.training_with_validation

    @abstractmethod
    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        """The task's examples among the dialogues."""

    def scorable(self, dialogues: Sequence[Dialogue]) -> Sequence[Dialogue]:
        """The dialogues that `--limit` samples from."""
        return dialogues

    def counts(self, dialogues: Sequence[Dialogue]) -> dict[str, int]:
        """What `bench data` shows of a split."""
        return {}

    @abstractmethod
    def to_line(self, prediction: object, storing: Storing) -> Line:
        """A system's prediction as it is stored. Raises `ValueError` for one that breaks the contract."""

    def notes(self, lines: Sequence[Line], dataset: Dataset) -> list[str]:
        """Remarks on the predictions that need the dataset. They are stored with the run."""
        return []

    @abstractmethod
    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[C]:
        """Apply a protocol. Raises `Unscorable` if the run cannot meet it."""

    def weight(self, case: C) -> int:
        """How much of `Scored.n` the case is."""
        return 1

    @abstractmethod
    def describe(self, case: C, line: Line, top: int) -> Description:
        """`line` is the stored prediction. Of a ranking, the first `top` items are given."""

    def right_answer(self, label: Line) -> Line:
        """The part of a stored label that tells whether an example is still labelled as a baseline has it."""
        return {name: value for name, value in label.items() if name != "fields"}


def without_seekers_turns(questions: Sequence[Question]) -> list[Question]:
    """A system or a file may leave out all of the seeker's turns, which only `paper` scores."""
    return [each for each in questions if each.query.speaker != "seeker"]


def question(query: Query, **label: Any) -> Question:
    """`turn` is the number of the turn to predict, or None where the query is about the dialogue."""
    turn = len(query.turns) if query.speaker else None
    return Question(query, {"id": query.id, "dialogue": query.dialogue, "turn": turn, **label})


def usage_fields(usage: object) -> Line:
    """The `usage` of a stored prediction. Raises `ValueError` for anything but a `Usage` of amounts."""
    if not isinstance(usage, Usage):
        raise ValueError(f"its usage is a {type(usage).__name__}, not a Usage")
    for name in _AMOUNTS:
        amount = getattr(usage, name)
        if not (isinstance(amount, int | float) and 0 <= amount < math.inf):
            raise ValueError(f"its usage has {name}={amount!r}, which is no amount")
    return asdict(usage)


def usage_if_any(usage: object) -> Line:
    """`{"usage": ...}`, or nothing for a prediction that reports none."""
    return {} if usage == Usage() else {"usage": usage_fields(usage)}


def is_unanswered(line: Line) -> bool:
    """Whether a stored prediction stands for a call that failed."""
    return bool(line.get("usage", {}).get("unanswered"))
