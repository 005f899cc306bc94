"""The options of `run` and `profile`, in groups that other commands share. `bench --help` imports this module."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ...core.bounds import MAX_ROUNDS
from ...systems.llm.messages import Limits
from .declaring import Declared, Flag, option
from .option_types import (
    CaselessNames,
    Changes,
    Choice,
    Location,
    Names,
    Numbers,
    OptionalLocation,
    Shard,
    Sources,
    Sweep,
    SystemLabels,
)

DEFAULT_OUT = Path("results/runs")
_LIMITS = Limits()


class Variants(Declared):
    """Which systems run, on what, and with which settings."""

    systems: Annotated[Names, Flag("--systems")] = option(
        "A,B", "Names from `bench list systems`, or `FILE.py:Class`.", default=[], kw_only=False
    )
    label: SystemLabels = option(
        "[SYSTEM=]LABEL", "A system's name in tables. With several systems, say whose it is.", default=[]
    )
    datasets: Sources = option("A,B", "Names, folders or `FILE.py:Class`. Default: each task's demo.", default=[])
    tasks: CaselessNames = option("A,B", "Default: all that the systems do, but `converse`.", default=[])
    sweep: Sweep = option("KEY=V1,V2", "Values to run, by a setting's dotted key. Several make a grid.", default={})
    fresh: bool = option("", "Ignore stored runs, cached stages and cached replies.", default=False)


class Models(Declared):
    """The models' settings, the hardware, and the limits on calls."""

    preset: Choice[str] = option(
        "small|paper|smoke", "`small` is for a laptop, `paper` for a GPU, and `smoke` for tests.", default="small"
    )
    set: Changes = option("KEY=VALUE", "Settings to change, by dotted key. See `bench list SYSTEM`.", default={})
    device: str = option("DEVICE", "`auto`, `cpu`, `mps`, `cuda` or `cuda:N`.", default="auto")
    precision: str = option("PRECISION", "`auto`, `bf16`, `fp32` or, for local LLMs, `fp16` or `int8`.", default="auto")
    llm: str | None = option(
        "BACKEND:MODEL[@URL]",
        "The LLM: `hf:`, `openai:` or `bedrock:` and a model, or `FILE.py:Class`. Default: the preset's local model.",
        default=None,
    )
    allow_code: bool = option("", "Let a saved system run the plug-in that it holds or names.", default=False)
    concurrency: int = option(
        "N", "Calls at once, or prompts in a local batch.", default=_LIMITS.concurrency, ge=1, le=1024
    )
    retries: int = option("N", "Further attempts at each remote call.", default=_LIMITS.retries, ge=0, le=100)
    timeout: float = option("SECONDS", "The seconds for each remote call.", default=_LIMITS.timeout, gt=0, le=86_400)
    max_calls: int | None = option("N", "Stop, resumably, before more calls than this.", default=None, ge=0)
    max_tokens: int | None = option("N", "Stop, resumably, before more LLM tokens than this.", default=None, ge=1)

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include={*Limits._fields}))


class Limit(Declared):
    limit: int | None = option("N", "Use only a fixed sample of this many dialogues.", default=None, ge=1)


class Examples(Limit):
    """Which of a dataset's examples are used, and where its files are."""

    split: Choice[Literal["test", "valid"]] = option("test|valid", "`test`, or `valid` for tuning.", default="test")
    data_dir: OptionalLocation = option(
        "DIR", "Holds a folder for each built-in dataset. Default: `BENCH_DATA`, or else downloads.", default=None
    )


class EveryTurn(Declared):
    every_turn: bool = option(
        "", "In `extract`, score each of the customer's turns that has a label, and not only the last.", default=False
    )


class Out(Declared):
    out: Location = option("DIR", "Where runs are stored.", default=DEFAULT_OUT)


class Commit(Declared):
    commit: str | None = option(
        "TEXT",
        "The commit that `bench history` shows for a service. Default: the working folder's.",
        default=None,
        pattern=r"^[\w.+/-]{1,100}$",
    )


class Prices(Declared):
    price_in: float | None = option(
        "PRICE", "The price of a million tokens in. It gives the cost of 1,000 examples.", default=None, ge=0
    )
    price_out: float | None = option("PRICE", "The price of a million tokens out.", default=None, ge=0)


class TalkOptions(Declared):
    """The simulated talks of the task `converse`."""

    simulator: str = option(
        "NAME", "The customer in `converse`: `attributes`, `silent`, `llm` or `FILE.py:Class`.", default="attributes"
    )
    simulator_llm: str | None = option(
        "BACKEND:MODEL", "The model of the simulator `llm`. Default: the systems' LLM, or the preset's.", default=None
    )
    rounds: int = option("N", "The most rounds that a talk may have.", default=5, ge=1, le=MAX_ROUNDS)
    shown: int = option("K", "The items that are shown in each round of a talk.", default=10, ge=1, le=50)
    replies: Choice[Literal["own", "template"]] = option(
        "own|template", "In a talk, `own` lets a system speak for itself, and `template` does not.", default="own"
    )


class Workload(Declared):
    """How often each system runs, and who does the runs."""

    seeds: int = option("N", "How many seeds to run, counted from 0.", default=1, ge=1, le=1000)
    jobs: int = option("N", "Runs at once on this machine.", default=1, ge=1, le=256)
    shard: Shard = option("I/N", "Do only part I of N, counted from 1, as in `1/4`.", default=None)
    executor: Choice[Literal["local", "slurm"]] = option(
        "local|slurm", "`local`, or `slurm` with the config's `[slurm]` table.", default="local"
    )


class RunOptions(Variants, Workload, Examples, EveryTurn, Out, Commit, Models, Prices, TalkOptions):
    """The options of `run` that a config file can hold too."""


class Quiet(Declared):
    """Only in Python. The commands have no such flag."""

    quiet: bool = option("", "Show no progress.", default=False)


class ConfigFile(Declared):
    config: OptionalLocation = option("FILE.toml", "A file of options. Those that are given here win.", default=None)


class RunArguments(RunOptions, ConfigFile, Quiet):
    """All that `run` takes."""


class ProfileOptions(Prices):
    """How much `profile` measures, and what it costs. A config file holds these in its `[profile]` table."""

    requests: int = option("N", "How many requests to time at each batch size.", default=100, ge=1, le=1_000_000)
    seconds: float = option("S", "The most seconds to spend on each batch size.", default=60.0, gt=0)
    warmup: int = option("N", "Requests that are not timed.", default=3, ge=0, le=1000)
    batch_sizes: Numbers[Annotated[int, Field(gt=0, le=4096)]] = option("A,B", "The sizes to time.", default=[1, 8, 32])
    clients: Numbers[Annotated[int, Field(gt=0, le=1024)]] = option(
        "A,B", "Time a service or an LLM under the load of each of these numbers of clients.", default=[], max_length=32
    )
    price_hour: float | None = option("PRICE", "The price of this machine for an hour.", default=None, ge=0)


class ProfileArguments(ProfileOptions, RunArguments):
    """All that `profile` takes."""

    figures: OptionalLocation = option("DIR", "Write the figure of latency under load there.", default=None)
