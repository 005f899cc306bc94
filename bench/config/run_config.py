"""What to run, from a TOML file, arguments, or both."""

from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import Field, NonNegativeInt, PositiveInt

from ...core.errors import InputError
from ...core.reuse import now
from .layout import StudyFigure, StudySummary, StudyTable
from .options import Options, table_of
from .run_options import ProfileOptions, RunOptions
from .toml_file import read_toml
from .tune_options import TrialOrder, TuneOptions, Tuning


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


class RunConfig(RunOptions):
    """`run`'s options, with the tables that only a config file has, and what identifies the command."""

    internal = frozenset({"for_workers", "command_id", "command_started"})

    slurm: Annotated[Slurm, table_of(Slurm, "slurm")] = Field(default_factory=Slurm)
    profile: Annotated[ProfileOptions, table_of(ProfileOptions, "profile")] = Field(default_factory=ProfileOptions)
    tune: Annotated[TuneOptions, table_of(TuneOptions, "tune")] = Field(default_factory=TuneOptions)
    tuned: Annotated[Tuning | None, table_of(Tuning, "tuned")] = None
    for_workers: list[TrialOrder] = []
    """From `bench tune`: the trials to run, each with its changes to `set`."""
    tables: list[Annotated[StudyTable, table_of(StudyTable, "a table")]] = Field(default=[], exclude=True)
    figures: list[Annotated[StudyFigure, table_of(StudyFigure, "a figure")]] = Field(default=[], exclude=True)
    summary: Annotated[StudySummary | None, table_of(StudySummary, "summary")] = Field(default=None, exclude=True)
    """These three are for `bench study`."""
    command_id: str = Field(default_factory=lambda: uuid4().hex, pattern="^[0-9a-f]{32}$")
    """The same in all of one command's workers, so that under `fresh` they still share what each of them makes."""
    command_started: str = Field(default_factory=now)
    """Whatever was made before this time counts as reused."""

    @property
    def fresh_id(self) -> str | None:
        """Under `fresh`, only stages and runs that were made with this id are reused."""
        return self.command_id if self.fresh else None

    @property
    def prices(self) -> tuple[float, float] | None:
        """Of a million tokens in and out, if either is given."""
        if self.price_in is None and self.price_out is None:
            return None
        return self.price_in or 0.0, self.price_out or 0.0


def no_systems() -> InputError:
    return InputError("Name the systems to run, as in --systems dcrs,unicrs. `bench list` shows them.")


def configure(config: str | Path | None = None, **given: Any) -> RunConfig:
    """Arguments that are not None override the file: in `set`, `sweep`, `profile` and `tune`, key by key."""
    table = read_toml(Path(config).expanduser()) if config else {}
    if misplaced := table.keys() & TuneOptions.model_fields:
        raise InputError(f"{config}: {min(misplaced)} is an option of `bench tune`. Put it in the table [tune].")
    stored = RunConfig.of(table, str(config))
    flags = RunConfig.of(given)
    for layer in (stored, flags):
        if layer.llm is not None:
            layer.set = layer.set | {"llm": layer.llm}
        if layer.allow_code:
            layer.set = layer.set | {"allow_code": True}
    merged = stored.overridden(flags)
    merged.profile = stored.profile.overridden(flags.profile)
    merged.tune = stored.tune.overridden(flags.tune)
    searched = {key: values for key, values in stored.tune.search.items() if key not in flags.set}
    merged.tune.search = searched | flags.tune.search
    varied = {*flags.sweep, *flags.tune.search}
    merged.set = {key: value for key, value in stored.set.items() if key not in varied} | flags.set
    merged.sweep = {key: values for key, values in stored.sweep.items() if key not in flags.set} | flags.sweep
    if flags.systems and not flags.label:  # the file's labels may be for systems that are left out
        left_out = {name.lower() for name in stored.systems} - {name.lower() for name in flags.systems}
        merged.label = [text for text in stored.label if text.partition("=")[0].strip().lower() not in left_out]
    if not merged.systems and not merged.tables:
        raise no_systems()
    if both := merged.set.keys() & merged.sweep.keys():
        raise InputError(f"'{min(both)}' is both set and swept. Keep one of the two.")
    return merged
