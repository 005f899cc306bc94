"""What to run, from a TOML file, arguments, or both."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from ...core.errors import InputError
from ...core.reuse import now
from ...datasets.files.fields import plain
from ...metrics.talks import MAX_ROUNDS
from ...systems.llm.messages import Limits
from ...systems.presets import flatten
from .defaults import DEFAULT_OUT
from .labels import as_assignments
from .layout import StudyFigure, StudySummary, StudyTable
from .options import Labels, Listed, Lower, LowerNames, Options, UserPath, table_of
from .toml_file import normalised_keys, read_toml

MAX_SEEDS = 1000
_DEFAULT_LIMITS = Limits()


def _flat_settings(value: object) -> object:
    if not isinstance(value, Mapping):
        return value
    flat = flatten(_fields_as_json(value))
    settings = normalised_keys(flat)
    if len(settings) < len(flat):
        raise ValueError("it has a setting twice, in different spellings. Keep one.")
    return settings


def _fields_as_json(table: Mapping[str, Any]) -> dict[str, Any]:
    """A table of `request_fields` is one setting, whose names must reach the service as they are written."""
    changed = dict(table)
    for key, value in table.items():
        if isinstance(value, Mapping):
            is_fields = plain(key.rpartition(".")[2]) == "requestfields"
            changed[key] = json.dumps(value, default=str) if is_fields else _fields_as_json(value)
    return changed


_Values = Annotated[list[Any], Listed, Field(min_length=1)]


def _shard(value: object) -> object:
    if not isinstance(value, str):
        return value
    part, _, parts = (piece.strip() for piece in value.partition("/"))
    if not (part.isdecimal() and parts.isdecimal() and 1 <= int(part) <= int(parts)):
        raise ValueError("write I/N with I from 1 to N, as in 1/4.")
    return int(part), int(parts)


class Slurm(Options):
    """What each job asks for."""

    partition: str | None = None
    account: str | None = None
    gpus: NonNegativeInt | None = None
    """By default none, or as many as a CUDA `device` needs."""
    cpus: PositiveInt = 2
    memory_gb: PositiveInt | None = None
    minutes: PositiveInt = 240
    parallel: PositiveInt = 16
    """How many jobs may run at once."""
    requeues: PositiveInt = 10
    """How often a job may run out of time. Pre-emptions are not counted."""
    setup: list[str] = []
    """Shell lines to run first."""
    sbatch: dict[str, str | int] = {}
    cluster: Literal["slurm", "local"] = "slurm"
    """`local` is submitit's stand-in, to try a config without Slurm."""


class ProfileOptions(Options):
    """How much `bench profile` measures, and what it costs."""

    requests: int = Field(default=100, ge=1, le=1_000_000)
    seconds: float = Field(default=60.0, gt=0)
    warmup: int = Field(default=3, ge=0, le=1000)
    batch_sizes: Annotated[list[Annotated[PositiveInt, Field(le=4096)]], Listed] = [1, 8, 32]
    clients: Annotated[list[Annotated[PositiveInt, Field(le=1024)]], Listed, Field(max_length=32)] = []
    price_in: NonNegativeFloat | None = None
    price_out: NonNegativeFloat | None = None
    price_hour: NonNegativeFloat | None = None


class RunConfig(Options):
    """The fields are `bench run`'s flags."""

    systems: Labels = []
    label: Annotated[list[str], BeforeValidator(as_assignments)] = []
    datasets: Labels = []
    tasks: LowerNames = []
    seeds: int = Field(default=1, ge=1, le=MAX_SEEDS)
    preset: Annotated[str, Lower] = "small"
    set: Annotated[dict[str, Any], BeforeValidator(_flat_settings)] = {}
    sweep: Annotated[dict[str, _Values], BeforeValidator(_flat_settings)] = {}
    split: Annotated[Literal["test", "valid"], Lower] = "test"
    limit: int | None = Field(default=None, ge=1)
    out: UserPath = DEFAULT_OUT
    data_dir: UserPath | None = None
    device: str = "auto"
    precision: str = "auto"
    fresh: bool = False
    llm: str | None = None
    concurrency: int = Field(default=_DEFAULT_LIMITS.concurrency, ge=1, le=1024)
    retries: int = Field(default=_DEFAULT_LIMITS.retries, ge=0, le=100)
    timeout: float = Field(default=_DEFAULT_LIMITS.timeout, gt=0, le=86_400)
    max_calls: int | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    price_in: NonNegativeFloat | None = None
    price_out: NonNegativeFloat | None = None
    simulator: str = "attributes"
    simulator_llm: str | None = None
    rounds: int = Field(default=5, ge=1, le=MAX_ROUNDS)
    shown: int = Field(default=10, ge=1, le=50)
    replies: Annotated[Literal["own", "template"], Lower] = "own"
    jobs: int = Field(default=1, ge=1, le=256)
    shard: Annotated[tuple[PositiveInt, PositiveInt], BeforeValidator(_shard)] = (1, 1)
    executor: Annotated[Literal["local", "slurm"], Lower] = "local"
    slurm: Annotated[Slurm, table_of(Slurm, "slurm")] = Slurm()
    profile: Annotated[ProfileOptions, table_of(ProfileOptions, "profile")] = ProfileOptions()
    tables: list[Annotated[StudyTable, table_of(StudyTable, "a table")]] = Field(default=[], exclude=True)
    figures: list[Annotated[StudyFigure, table_of(StudyFigure, "a figure")]] = Field(default=[], exclude=True)
    summary: Annotated[StudySummary | None, table_of(StudySummary, "summary")] = Field(default=None, exclude=True)
    """These three are for `bench study`."""
    command_id: str = Field(default_factory=lambda: uuid4().hex, pattern="^[0-9a-f]{32}$")
    """The same in all of one command's workers, so that under `fresh` they still share what each of them makes."""
    command_started: str = Field(default_factory=now)
    """Whatever was made before this time counts as reused."""

    @property
    def round(self) -> str | None:
        return self.command_id if self.fresh else None

    @property
    def prices(self) -> tuple[float, float] | None:
        """Of a million tokens in and out, if either is given."""
        if self.price_in is None and self.price_out is None:
            return None
        return self.price_in or 0.0, self.price_out or 0.0

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include={*Limits._fields}))


def no_systems() -> InputError:
    return InputError("Name the systems to run, as in --systems dcrs,unicrs. `bench list` shows them.")


def configure(file: str | Path | None, **given: Any) -> RunConfig:
    """Arguments that are not None override the file. In `set`, `sweep` and `profile` they do so key by key."""
    stored = RunConfig.of(read_toml(Path(file)), str(file)) if file else RunConfig()
    flags = RunConfig.of(given)
    for layer in (stored, flags):
        if layer.llm is not None:
            layer.set = layer.set | {"llm": layer.llm}
    merged = stored.overridden(flags)
    merged.profile = stored.profile.overridden(flags.profile)
    merged.set = {key: value for key, value in stored.set.items() if key not in flags.sweep} | flags.set
    merged.sweep = {key: values for key, values in stored.sweep.items() if key not in flags.set} | flags.sweep
    if flags.systems and not flags.label:  # the file's labels may be for systems that are left out
        left_out = {name.lower() for name in stored.systems} - {name.lower() for name in flags.systems}
        merged.label = [text for text in stored.label if text.partition("=")[0].strip().lower() not in left_out]
    if not merged.systems and not merged.tables:
        raise no_systems()
    if both := merged.set.keys() & merged.sweep.keys():
        raise InputError(f"'{min(both)}' is both set and swept. Keep one of the two.")
    return merged
