"""The contract between the harness and a system."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from ..core.stages import Stage, StageCache
from ..datasets import Query, TrainingData
from ..datasets.model import TaskName
from .hardware import Hardware
from .progress import Progress
from .stopwatch import Stopwatch

DEFAULT_DEPTH = 100
"""The items that are stored of a ranking, so that 50 are left once `novel` has taken the mentioned ones out."""


class Settings(BaseModel):
    """The base class of a system's settings. Declare each as a pydantic field, and `--set` can change it.

    Settings cannot be changed once they are made, and an unknown one is an error.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Context:
    """What one run gives a system besides data.

    Attributes:
        task: The task that this run is for.
        seed: Draw everything random from it.
        hardware: Its `device` and `precision` are the ones to compute with.
        cache: `cache.get(stage, build)` calls `build(folder)` once for a `Stage`, and returns that folder.
        progress: `progress.track(steps, what)` yields the steps, and shows how many are left.
            `progress.curve(name, history, epochs)` reports a learning curve: call it after each epoch, with a dict of
            `loss` and `validation` for each epoch so far.
        llm: The command's connection to LLMs, which `LLMSystem` uses. Outside a command there is none.
        stopwatch: `with stopwatch(part):` gives that block a line of its own in `bench profile`.
        stored: The harness's way to the rankings of earlier runs, which `fusion` uses. Outside a command there is none.
    """

    task: TaskName
    seed: int = 0
    hardware: Hardware = field(default_factory=Hardware)
    cache: StageCache = field(default_factory=StageCache)
    progress: Progress = field(default_factory=Progress)
    llm: Any = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    stored: Any = None


@dataclass(frozen=True)
class Usage:
    """What one prediction cost. Reports show the means, and leave out what is 0 throughout.

    Attributes:
        seconds: The time that it took.
        calls: How often an LLM or a service was called.
        tokens_in: The tokens that those calls read.
        tokens_out: The tokens that they wrote.
        bad_replies: How many replies were unreadable, truncated or refused.
        timing: The conditions under which `seconds` was measured, such as "one at a time".
        truncated: The bad replies that reached their limit of tokens.
        refused: The bad replies that a service's filter, or the model, refused to give.
        unconstrained: The replies that should have followed a schema, but that the service did not hold to it.
        errors: How many of the calls failed.
        unanswered: 1 if all of them did. The example then counts as wrong.
        first_token: The seconds until the answer started to arrive, where it was streamed.
        answers: How many answers were asked for that the prediction can do without, as a reranker can.
        unread_answers: How many of those could not be read. They lower the run's `answer-coverage`.
    """

    seconds: float = 0.0
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    bad_replies: int = 0
    timing: Sequence[str] = ()
    truncated: int = 0
    refused: int = 0
    unconstrained: int = 0
    errors: int = 0
    unanswered: int = 0
    first_token: float = 0.0
    answers: int = 0
    unread_answers: int = 0


@dataclass(frozen=True)
class Ranking:
    """A prediction of `recommend`.

    Attributes:
        items: Distinct ids from the catalogue, best first. The first 100 are stored, unless the system sets
            `ranking_depth`. With fewer than 50, the deeper metrics are left blank.
        scores: Each item's score, if there is one. They are checked for NaN, and not stored.
        details: JSON values to store with the prediction.
        usage: What it cost.
        titles: In place of `items`: names, best first, which the harness resolves as `TitleResolver` does. One that
            is not in the catalogue is a miss that keeps its place.
    """

    items: Sequence[str] = ()
    scores: Sequence[float] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage = Usage()
    titles: Sequence[str] = ()


@dataclass(frozen=True)
class Response:
    """A prediction of `respond`.

    Attributes:
        text: The reply. It may have `<movie>` for an item, or its title, which the harness then masks.
        details: JSON values to store with the prediction.
        usage: What it cost.
        writes_masks: As `System.writes_masks`, for a system that learns it only from the reply, as `http` does.
    """

    text: str
    details: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage = Usage()
    writes_masks: bool = False


@dataclass(frozen=True)
class Extraction:
    """A prediction of `extract`.

    Attributes:
        filters: The customer's final filters: for each key a value or several, as text or numbers. An
            interval is `<=500` or `{"max": 500}`, and `!rinsa` excludes a value.
        usage: What it cost.
        details: JSON values to store with the prediction.
    """

    filters: Mapping[str, Any]
    usage: Usage = Usage()
    details: Mapping[str, Any] = field(default_factory=dict)


Prediction = Ranking | Response | Extraction
EMPTY_PREDICTIONS: dict[TaskName, Prediction] = {
    "recommend": Ranking(()),
    "respond": Response(""),
    "extract": Extraction({}),
}
S = TypeVar("S", bound=Settings)


class System(ABC, Generic[S]):
    """Something that learns from dialogues and predicts. One instance serves one task and one seed.

    Subclass it, set `tasks`, and write `fit` and `predict`. Name the subclass in `--systems` as `file.py:Class`, or
    offer it as an entry point in `crsbench.systems`.

    Args:
        settings: An instance of `settings_type`, which becomes `self.settings`.

    Attributes:
        tasks: Some of `recommend`, `respond` and `extract`.
        settings_type: The class of its settings.
        presets: Changes to the default settings, by preset and dotted key. `small/redial` adds to `small` on ReDial.
        version: Raise it when the same stages and settings would give other predictions.
        variant: The settings that make a named variant. They override any preset.
        source: The fingerprint of a plug-in's code, and of the files that it reads. It is set on loading.
        demo: The dataset that it runs on when none is named, if its task's demo would not do.
        has_seeds: Whether `--seeds` runs it several times. A saved system was trained once, and so has one run.
        ranking_depth: How many items it means to rank. A shorter list misses in its empty places, and a deeper
            cut-off is left blank. The default is the most common length of its lists, up to 100.
        writes_masks: Whether its responses already have `<movie>` wherever the training dialogues would. Then no
            title in them is masked.
        recommender_only: Whether to leave out the seeker's turns in `recommend`, which only `paper` on ReDial scores.
        is_live: Whether its answers may change while its code and settings do not, as a running service's can. Then
            every `bench run` asks it again.
        is_untrained: Whether `fit` had nothing to learn from. No system is tested against such a trivial baseline.
    """

    tasks: ClassVar[tuple[TaskName, ...]]
    settings_type: ClassVar[type[Settings]] = Settings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    version: ClassVar[int] = 1
    variant: ClassVar[Mapping[str, Any]] = {}
    source: ClassVar[str | None] = None
    demo: ClassVar[str | None] = None
    has_seeds: ClassVar[bool] = True
    ranking_depth: int | None = None
    writes_masks: bool = False
    recommender_only: bool = False
    is_live: bool = False
    is_untrained: bool = False

    def __init__(self, settings: S) -> None:
        self.settings = settings
        self.notes: list[str] = []

    @classmethod
    def preset_layers(cls, preset: str, dataset: str, changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        """Return the changes that `preset` makes on `dataset`, in order. `changes` are the user's, which follow."""
        return [cls.presets.get(preset, {}), cls.presets.get(f"{preset}/{dataset}", {})]

    @classmethod
    def unread_settings(cls, settings: S, task: TaskName) -> Sequence[str]:
        """Return the dotted keys, or groups of them, that `task` does not read. They make no new run, and name none."""
        return ()

    @property
    def uses_hardware(self) -> bool:
        """Whether predictions depend on `context.hardware`. If so, runs record the device and the precision."""
        return False

    def computes_on(self, available: Hardware) -> Hardware:
        """Return the hardware that its runs record. Only a saved system, which has its own precision, changes it."""
        return available

    def seen_dialogues(self, data: TrainingData) -> frozenset[str]:
        """Return digests of the dialogues besides `data` that a saved system learned from. None of them is scored."""
        return frozenset()

    def note(self, message: str, context: Context) -> None:
        """Show `message` now, through `context`, and beside this run's scores in every report."""
        self.notes.append(message)
        context.progress.note(message)

    def check(self, data: TrainingData, task: TaskName) -> None:
        """Raise `InputError` if `data` lacks something that this system needs for `task`. No run has started yet."""
        return

    def llms(self) -> Mapping[str, str]:
        """Return the LLMs that it calls, by role. With any, a dry run calls `fit` and `predict` without them."""
        return {}

    def services(self) -> Sequence[str]:
        """Return the addresses of the other services that it calls within the command's limits, as `http` does."""
        return ()

    def revisions(self, context: Context) -> Mapping[str, str]:
        """Return the exact version of each model or file that it reads, by name. Another version makes a new run."""
        return {}

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        """Return the cached stages that `fit` needs. A dry run lists them, and another key makes a new run."""
        return ()

    def backbones(self, task: TaskName) -> Mapping[str, str]:
        """Return the pretrained models that `task` uses, by role. Reports name them."""
        return {}

    @abstractmethod
    def fit(self, data: TrainingData, context: Context) -> None:
        """Train, or restore the model when its stages are cached.

        Args:
            data: The training and validation dialogues, with the catalogue.
            context: The task, the seed, the hardware and the cache.
        """

    @abstractmethod
    def predict(self, queries: Sequence[Query]) -> Sequence[Prediction]:
        """Answer a batch of queries.

        Args:
            queries: Dialogues so far, each a different one. A dialogue's queries come in order, and none before the
                earlier ones are answered.

        Returns:
            A `Ranking`, `Response` or `Extraction` for each query, by the task.
        """


def require_settings(system: type[System[Any]], base: type[Settings]) -> None:
    """Raise `TypeError` unless the system's settings extend those that its toolkit reads."""
    if not issubclass(system.settings_type, base):
        raise TypeError(f"the settings_type of {system.__name__} must be a subclass of {base.__name__}")


def total_usage(usages: Sequence[Usage]) -> Usage:
    """What several steps of one prediction cost together."""
    amounts = {
        amount.name: sum(getattr(usage, amount.name) for usage in usages)
        for amount in fields(Usage)
        if amount.name != "timing"
    }
    return Usage(timing=tuple(sorted({timing for usage in usages for timing in usage.timing})), **amounts)
