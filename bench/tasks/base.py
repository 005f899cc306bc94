"""What the harness asks of a task. To add one, subclass `Task`, and name it in `registry.py` and in `TaskName`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from ...datasets import Dataset, Dialogue, InputError, Query, TrainingData
from ...datasets.files.user_file import UserFile
from ...datasets.model import Speaker, TaskName
from ...datasets.titles.finder import ItemFinder
from ...metrics import CatalogueItem, Metric
from ...metrics.cases import Case
from ...systems import Settings, System, Usage
from ..config.run_config import RunConfig
from .prediction_files import Pairs

C = TypeVar("C", bound=Case)

_AMOUNTS = [field.name for field in fields(Usage) if field.name != "timing"]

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
    dataset: str = ""
    """The name of the run's dataset."""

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
    intact_to: int | None = None
    """The deepest cut-off that the protocol leaves all lists long enough for, where the remarks do not say."""
    shared: str = ""
    """A fingerprint of what the scores depend on besides the examples, such as the catalogue."""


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

    def label(self, label: str, system: type[System[Any]]) -> str:
        """The system's name in tables."""
        return label

    def player(self, system: type[System[Any]], settings: Settings, dataset: Dataset) -> System[Any]:
        """What the harness fits and asks."""
        return system(settings)


class Breakdown(NamedTuple):
    """A number that scores are broken down by in figures."""

    axis: str
    edges: tuple[int, ...]
    """Where each range of it starts."""


class Part(NamedTuple):
    """What a task's examples can be cut into, so that each part is scored by itself."""

    name: str
    metrics: Sequence[Metric]
    """Those to show for a part. The last is the one that checks go by."""


class Description(NamedTuple):
    """One example in words."""

    label: list[str]
    prediction: list[str]
    right: bool | None = None
    note: str = ""


class Task(ABC, Generic[C]):
    name: ClassVar[TaskName]
    builds_on: ClassVar[TaskName | None] = None
    """The task that a system and a dataset must have for this one, which then runs only when it is asked for."""
    options: ClassVar[tuple[str, ...]] = ()
    """The fields of a configuration that only this task reads."""
    curve: ClassVar[tuple[str, Mapping[int, Metric]] | None] = None
    """For a figure: what its axis counts, and the metric at each count."""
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
    finest: ClassVar[Metric]
    """What tells best whether a single example got better."""
    part: ClassVar[Part | None] = None
    diagnostics: ClassVar[Sequence[Metric]] = ()
    """Computed always, for warnings and for `further_metrics`."""
    breakdowns: ClassVar[Mapping[str, Breakdown]] = {}
    per_turn: ClassVar[bool] = True
    """Whether an example is a turn, so that a later query holds an earlier one's answer. If not, it is a dialogue."""
    ranks: ClassVar[bool] = False
    """Whether a prediction is a ranked list, which has a depth."""
    is_rated: ClassVar[bool] = False
    """Whether people can rate its predictions with `bench rate`."""
    rubric: ClassVar[str | None] = None
    """What `bench judge` rates its predictions on by default. None if they cannot be judged."""
    is_talk: ClassVar[bool] = False
    """Whether a prediction is a conversation of several turns."""
    right_when: ClassVar[str | None] = None
    """What it means that a `Description` is right, to follow "only A"."""
    corrected_since_format_1: ClassVar[bool] = False
    """Whether a baseline from crsbench 0.1 may hold scores that were too high."""
    earlier_options: ClassVar[Collection[str]] = ()
    """Options in the signatures of earlier releases. A baseline with one of them is held against today's scores."""

    @property
    def needs(self) -> TaskName:
        """What systems and datasets declare if they have this task."""
        return self.builds_on or self.name

    def setups(self, config: RunConfig, dataset: Dataset) -> list[Setup]:
        """Each system runs under each. Raises `InputError` for options that do not fit."""
        return [Setup()]

    def asks(self, config: RunConfig, offered: Collection[str]) -> list[TaskName]:
        """The tasks that a system is fitted for in this one. `offered` are those that it and the dataset both have."""
        speaks = self.is_talk and config.replies == "own" and "respond" in offered
        return [self.needs, "respond"] if speaks else [self.needs]

    def takes_llm(self, config: RunConfig) -> bool:
        """Whether the task itself calls the model of `--llm`."""
        return False

    def further_metrics(self, occurs: Callable[[Metric], bool]) -> Sequence[Metric]:
        """The `diagnostics` to show beside `metrics`. `occurs` says whether one is above 0 for some row."""
        return ()

    def training_data(self, dataset: Dataset) -> TrainingData:
        """What a system may learn this task from."""
        return dataset.training_with_validation

    @abstractmethod
    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        """The task's examples among the dialogues."""

    @abstractmethod
    def counts(self, dialogues: Sequence[Dialogue]) -> dict[str, int]:
        """What `bench data` says of a split."""

    def repeat_share(self, dialogues: Sequence[Dialogue]) -> float | None:
        """For `bench data`: the share of answers that the dialogue has already given, where that applies."""
        return None

    @abstractmethod
    def to_line(self, prediction: object, storing: Storing) -> Line:
        """A system's prediction as it is stored. Raises `ValueError` for one that breaks the contract."""

    def notes(self, lines: Sequence[Line], dataset: Dataset) -> list[str]:
        """Remarks on the predictions that take the dataset to tell. They are stored with the run."""
        return []

    @abstractmethod
    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[C]:
        """Apply a protocol. Raises `Unscorable` if the run cannot meet it."""

    def weight(self, case: C) -> int:
        """How much of `Scored.n` the case is."""
        return 1

    def slices(self, cases: Sequence[C]) -> dict[str, tuple[Sequence[C], Sequence[int]]]:
        """For each of `breakdowns`: the cases to score, and each one's number."""
        return {}

    def cut(self, cases: Sequence[C]) -> Mapping[str, Sequence[C]]:
        """For a task with a `part`: the cases of each one, which hold nothing of the others."""
        return {}

    def part_size(self, cases: Sequence[C]) -> int:
        """How often the labels have the part."""
        return len(cases)

    def errors(self, cases: Iterable[C], seeds: int) -> Line:
        """Counts of the kinds of error in one part. `cases` are those of all the seeds."""
        return {}

    @abstractmethod
    def describe(self, case: C, line: Line, top: int) -> Description:
        """`line` is the stored prediction. Of a ranking, the first `top` items are given."""

    def said(self, run: StoredRun) -> list[list[list[str]]]:
        """What judges and raters read: for each prediction, the [speaker, text] of each turn that it adds."""
        return [[] for _ in run.lines]

    def as_value(self, parts: list[str]) -> str | list[str]:
        """A description's label or prediction as one field of a row."""
        return "; ".join(parts)

    def right_answer(self, label: Line) -> Line:
        """The part of a stored label that tells whether an example is still labelled as a baseline has it."""
        return {name: value for name, value in label.items() if name != "fields"}

    def scored_as_before(self, run: StoredRun, protocol: Protocol, baseline_format: int) -> Scored[C] | None:
        """By the rules of the release that wrote baselines of format 1 or 2. None if the protocol still has those."""
        return None

    def doubts(self, run: StoredRun) -> list[Line]:
        """Each name in the predictions that was not simply one item: its `name`, `kind`, `count` and `candidates`."""
        return []

    def export_records(self, dataset: Dataset) -> dict[str, list[Line]]:
        """The JSON Lines files, by name, that an outside system needs besides the queries and the catalogue."""
        return {}

    def qrels(self, questions: Sequence[Question], dataset: Dataset, protocol: str) -> str:
        """The labels in TREC's layout."""
        raise InputError(f"{self.name} has no qrels. Leave out --qrels.")

    @abstractmethod
    def read_file(self, file: UserFile, layout: str | None, ids: Sequence[str], dataset: Dataset) -> Pairs:
        """A user's predictions. `ids` are the examples', in order, and `layout` is `--layout` in lower case."""

    def check_file(self, file: UserFile, raw: Sequence[Any], questions: Sequence[Question]) -> None:
        """Raises `InputError` if what `read_file` gave for the examples shows that it was made for others."""

    def required(self, questions: Sequence[Question], given: Collection[str]) -> Sequence[Question]:
        """The examples that a file must cover, if it has predictions for the ids `given`. With none, the fewest."""
        return questions

    @abstractmethod
    def from_file(self, raw: Sequence[Any], dataset: Dataset, depth: int | None) -> tuple[list[Line], list[str]]:
        """What `read_file` gave, as it is stored, and notes on what had to be guessed."""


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
