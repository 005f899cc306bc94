"""The contract between the harness and a system."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from ..datasets import Query, TrainingData
from ..datasets.model import Task
from .hardware import Hardware
from .llm.service import Service
from .progress import Progress
from .stages import Stage, StageCache
from .stopwatch import Stopwatch


class Settings(BaseModel):
    """Base class for a system's settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Context:
    """What one run gives a system besides data."""

    task: Task
    seed: int = 0
    hardware: Hardware = field(default_factory=Hardware)
    cache: StageCache = field(default_factory=StageCache)
    progress: Progress = field(default_factory=Progress)
    llm: Service = field(default_factory=Service)
    stopwatch: Stopwatch = field(default_factory=Stopwatch)


@dataclass(frozen=True)
class Ranking:
    """Item ids, best first: at least 100, or the whole catalogue."""

    items: Sequence[str]
    scores: Sequence[float] = ()
    """Optional, and not stored."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON values to store with the prediction."""


@dataclass(frozen=True)
class Response:
    """A reply, with `<movie>` for each item."""

    text: str
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Usage:
    """What one prediction cost."""

    seconds: float = 0.0
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    bad_replies: int = 0
    """Unreadable, truncated or refused ones."""
    timing: Sequence[str] = ()
    """The conditions under which `seconds` was measured."""
    truncated: int = 0
    """The bad replies that reached their limit of tokens."""
    refused: int = 0
    """The bad replies that a service's filter, or the model, refused to give."""


@dataclass(frozen=True)
class Extraction:
    """The customer's final filters: a value, or several, for each key."""

    filters: Mapping[str, str | Sequence[str]]
    usage: Usage = Usage()
    details: Mapping[str, Any] = field(default_factory=dict)


Prediction = Ranking | Response | Extraction
S = TypeVar("S", bound=Settings)


class System(ABC, Generic[S]):
    """One instance serves one task and one seed."""

    tasks: ClassVar[tuple[Task, ...]]
    settings_type: ClassVar[type[Settings]] = Settings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Changes to the default settings, by dotted key. `small/redial` adds to `small` on that dataset."""
    version: ClassVar[int] = 1
    """Raise it when the same stages and settings would give other predictions."""
    variant: ClassVar[Mapping[str, Any]] = {}
    """The settings that make a named variant. They override any preset."""
    source: ClassVar[str | None] = None
    """The fingerprint of a user's code. It is set on loading."""

    def __init__(self, settings: S) -> None:
        self.settings = settings
        self.notes: list[str] = []

    @property
    def uses_hardware(self) -> bool:
        """Whether predictions depend on `context.hardware`."""
        return False

    def note(self, message: str, context: Context) -> None:
        """Say something now, and beside this run's scores in every report."""
        self.notes.append(message)
        context.progress.note(message)

    def check(self, data: TrainingData, task: Task) -> None:
        """Raise `InputError` if the data lacks something that this system needs. No run has started yet."""
        return

    def llms(self) -> Mapping[str, str]:
        """The LLMs that it calls, by role. With any, a dry run calls `fit` and `predict` with stand-in replies."""
        return {}

    def revisions(self, context: Context) -> Mapping[str, str]:
        """The exact version of each model or file that the settings name. They are part of the run's identity."""
        return {}

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        """The cached stages that `fit` needs. Their keys are part of the run's identity."""
        return ()

    def backbones(self, task: Task) -> Mapping[str, str]:
        """The pretrained models that the task uses, by role, for reports."""
        return {}

    @abstractmethod
    def fit(self, data: TrainingData, context: Context) -> None:
        """Train, or restore the model when its stages are cached."""

    @abstractmethod
    def predict(self, queries: Sequence[Query]) -> Sequence[Prediction]:
        """One prediction for each query, which must not depend on the other queries."""
