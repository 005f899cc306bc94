"""A run's record (what was run, on what, and how it went) and its profile."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from ...core.digest import digest
from ...core.reuse import Reuse
from ...core.secrecy.hiding import without_secrets
from ...datasets import Dataset
from ...datasets.examples import sample_dialogues
from ...datasets.model import Speaker, Split, TaskName
from ..config.labels import Label
from ..config.tune_options import Tuning
from ..tasks.abilities import DialogueTask
from ..tasks.registry import TASKS

FORMAT_VERSION = 3
SOURCE = "source code"
"""The key in `revisions` of a user's own system."""
SERVICE = "service"
"""The key in `backbones` of a service's address."""
UNLABELLED = (
    "allow_code",
    "llm",
    "url",
    "request",
    "reply",
    "tool",
    "arguments",
    "usage",
    "headers_from",
    "max_unanswered",
)
"""Settings that say how a model or a service is reached, and that a row's label leaves out."""


def _hidden(by_name: dict[str, str]) -> dict[str, str]:
    """A member's name holds its settings."""
    return {without_secrets(name): without_secrets(value) for name, value in by_name.items()}


_Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
_ByName = Annotated[dict[str, str], AfterValidator(_hidden)]


class StageRecord(BaseModel):
    name: str
    version: int
    key: str


class Epoch(BaseModel, extra="forbid"):
    """One point of a learning curve."""

    loss: float | None = None
    validation: float | None = None
    """Higher is better."""


Curves = dict[str, list[Epoch]]
"""By the name of the training."""


class Record(BaseModel):
    """A run folder's `run.json`."""

    format_version: int = FORMAT_VERSION
    status: Literal["running", "stopped", "failed", "complete"] = "running"
    error: str | None = None
    is_poor_trial: bool = False
    """Whether `bench tune` stopped it for being behind the other trials."""

    system: str
    system_version: int = 0
    label: Label
    """What tables go by: `name`, and then `changes` in brackets."""
    name: Label = ""
    """What the user called it, or else the system's name."""
    changes: dict[str, str] = {}
    """The settings that tell it from others of its name: those that are swept, or that differ from its preset."""
    labelled: bool = False
    """Whether the user gave the label, which then makes it a run and a row of its own."""
    preset: str | None = None
    """None for a system that has no presets."""
    settings: Annotated[dict[str, Any], AfterValidator(lambda given: without_secrets(given))] = {}
    backbones: _ByName = {}
    """The pretrained models, LLMs and services that it uses, by their roles."""
    revisions: _ByName = {}
    """The version of each model, and of a plug-in's code."""
    files: dict[_Digest, dict[str, str]] | None = None
    """For each version of a plug-in that took part: the fingerprints of the files that it has read, by path.

    None for outside predictions, and up to format 2, when queries were also asked in another order.
    """
    is_live: bool = False
    """Whether the system's answers may change while its code and settings do not."""
    is_untrained: bool = False
    """Whether the system had nothing to learn from."""
    stages: list[StageRecord] = []
    curves: Curves = {}
    """The loss and the validation score after each epoch."""
    tuning: Tuning | None = None
    """The search that chose its settings."""
    precision: str | None = None
    seed: int

    task: TaskName
    dataset: str
    split: str
    limit: int | None
    every_turn: bool = False
    """Whether `--every-turn` made examples of turns, in a task whose examples are otherwise dialogues."""
    examples: int
    items: int | None = None
    """The size of the catalogue. None in a run from format 1."""
    data_fingerprint: str
    training_fingerprint: str
    data_notes: list[str]
    kept_fields: list[str] = []
    """The fields of dialogues that the dataset asks to keep. Up to format 2 the labels hold all others too."""
    dataset_folder: str | None = None
    """For a user's own folder: where its other fields can be read."""
    paper_speakers: list[Speaker]
    recommender_only: bool = False
    """For outside predictions that leave out the seeker's turns."""
    depth: int | None = None
    """How many items the system was asked to rank. None where that was not said, and its lists must tell."""

    setup: str | None = None
    """The conditions that the task tried the system under, such as a simulator. Most tasks have only one."""
    setup_signature: str | None = None
    setup_rules: dict[str, int] = {}
    prices: tuple[float, float] | None = None
    """Of a million tokens in, and of a million out."""

    error_rate: float | None = None
    """The share of the calls to a service that failed."""
    spent: tuple[int, int] = (0, 0)
    """The calls and tokens that its last attempt took from the command's limits."""

    commit: str | None = None
    """For a run that `has_history`: what `--commit` gave, or else the working folder's git commit."""
    started: str = ""
    """When the run was made."""
    requested: str = ""
    """When a command last asked for this run, whether it made it or found it done."""
    command: str = ""
    """When the last `bench run` or `bench score` that named this system began. It is the same for all its runs.

    It is empty for a trivial baseline that has only run beside others.
    """
    sharded: bool | None = False
    """Whether that command was one shard of several. None up to format 2."""
    reused: bool = False
    """Whether the last `bench run` that named this system found the run done."""
    reuse: dict[str, Reuse] | None = {}
    """By kind, what the run took from earlier commands when it was made. None in a run from format 1."""
    round: str | None = None
    """Of the `--fresh` command that made it."""
    predictions: str | None = None
    """The fingerprint of the file of predictions, as the system left it. None for outside ones, and up to format 2."""
    notes: list[str] = []
    libraries: dict[str, str] = {}
    hardware: dict[str, Any] = {}
    seconds: dict[str, float] = {}
    """How long fitting and predicting took."""

    @property
    def experiment(self) -> str:
        """The same for runs that differ in nothing but the seed.

        A plug-in whose files were not watched may have read anything, so such runs are not seeds of a watched one.
        """
        marks = [["label", self.label]] if self.labelled else []
        marks += [["unwatched"]] if SOURCE in self.revisions and self.files is None else []
        return digest(self._conditions, marks) if marks else self._conditions

    @property
    def _conditions(self) -> str:
        return digest(
            [self.system, self.system_version, self.settings, self.revisions, self.precision],
            [[stage.name, stage.version] for stage in self.stages],
            [self.task, self.dataset, self.data_fingerprint, self.split, self.limit],
            *([self.setup_signature] if self.setup_signature else []),
            *(["every turn"] if self.every_turn else []),
        )

    @property
    def row_key(self) -> str:
        """The same for runs that would have one name in a table: versions of the code, prompts, models or data."""
        return digest(
            [self.system, self.label, self.preset, self.backbones.get("llm"), self.backbones.get(SERVICE)],
            self.precision,
            [self.task, self.dataset, self.split, self.limit, self.setup, self.every_turn],
        )

    @property
    def id(self) -> str:
        """That of a labelled run starts with that of the unlabelled one."""
        plain = digest(self._conditions, self.seed, [stage.key for stage in self.stages])
        return f"{plain}-{digest(self.label)[:8]}" if self.labelled else plain

    @property
    def title(self) -> str:
        return title(self.label, self.dataset, self.task, self.seed, self.setup)

    @property
    def has_history(self) -> bool:
        """Whether it is a run of a live system, or of a service that states its version."""
        return self.is_live or SERVICE in self.backbones

    @property
    def trouble(self) -> str:
        """Why a run that is not complete has no scores."""
        if self.error:
            return f"{self.title} {self.status}. {self.error}"
        return f"{self.title} is unfinished. Run it again."


class Level(BaseModel):
    """How a system did with a number of clients, each of which asks again as soon as it has its answer."""

    clients: int
    requests: int
    errors: int
    metrics: dict[str, float]
    """throughput and, if any request was answered, p50, p95 and p99. first-token is the median, where it streams."""
    saturated: bool = False
    """Whether the process that sent the requests was itself too busy to time them well."""


class Profile(BaseModel):
    format_version: int = FORMAT_VERSION
    hardware: dict[str, Any]
    requests: int
    """How many single requests were timed."""
    metrics: dict[str, float]
    """p50, p95, p99, throughput (the highest), cold-start, memory and, with prices, cost."""
    throughput: dict[int, float]
    """Requests a second, by batch size."""
    shares: dict[str, float]
    """Of a single request's time, by part."""
    tokens: dict[str, float]
    """Calls and tokens for each request, where the system calls an LLM."""
    gpu_memory: float | None = None
    levels: list[Level] = []


def about_data(
    data: Dataset, task: TaskName, split: Split, limit: int | None, examples: int, *, every_turn: bool = False
) -> dict[str, Any]:
    """A record's fields on what was scored."""
    notes, scored_task = list(data.notes), TASKS[task]
    if isinstance(scored_task, DialogueTask):
        notes += scored_task.unscored_turns(
            sample_dialogues(scored_task.scorable(data.splits[split]), limit), data, every_turn=every_turn
        )
    return {
        "task": task,
        "dataset": data.name,
        "split": split,
        "limit": limit,
        "every_turn": every_turn and isinstance(scored_task, DialogueTask),
        "examples": examples,
        "items": len(data.catalogue),
        "data_fingerprint": data.fingerprint,
        "training_fingerprint": TASKS[task].training_data(data).fingerprint,
        "data_notes": notes,
        "kept_fields": sorted(data.kept_fields),
        "dataset_folder": data.folder and str(data.folder),
        "paper_speakers": list(data.paper_speakers),
    }


def title(label: str, dataset: str, task: str, seed: int, setup: str | None = None) -> str:
    return " · ".join(filter(None, [label, dataset, task, setup, f"seed {seed}"]))


def machine(hardware: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in hardware.items() if value is not None)
