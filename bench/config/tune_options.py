"""The options of `tune`, and what it adds to the configuration of runs. `bench --help` imports this module."""

from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt

from .declaring import Declared, option
from .option_types import Choice, OptionalLocation, SearchSpace
from .options import Options
from .run_options import RunArguments

MAX_TRIALS = 1000
TUNED = "-tuned"
"""Follows a system's name in its winner's label, unless the user gives another."""


class TuneOptions(Declared):
    """What `tune` searches, and for how long. A config file holds these in its `[tune]` table."""

    search: SearchSpace = option(
        "KEY=SPACE", "A setting to search: a range, as `0..0.5` or `log:1e-4..1e-2`, or choices, as `a,b`.", default={}
    )
    trials: int = option(
        "N", "The settings to try in all, for each system, dataset and task.", default=20, ge=1, le=MAX_TRIALS
    )
    metric: str | None = option("METRIC", "What chooses the winner. Default: the task's main metric.", default=None)
    protocol: Choice[Literal["standard", "paper", "novel"]] = option(
        "standard|paper|novel", "The protocol of that metric.", default="standard"
    )
    full_trials: bool = option("", "Train every trial to its end, and stop none early.", default=False)


class TuneArguments(TuneOptions, RunArguments):
    """All that `tune` takes."""

    split: Choice[Literal["test", "valid"]] = option(
        "test|valid", "Where the winner runs. `valid` leaves the test split alone.", default="test"
    )
    output: OptionalLocation = option(
        "FILE.toml", "The file for the winner's config. Default: beside its runs, named as its label.", default=None
    )


class Tuning(Options):
    """The search that chose a system's settings. The winner's config holds it as `[tuned]`, and so do its runs."""

    system: str
    dataset: str
    task: str
    limit: PositiveInt | None = None
    metric: str
    protocol: str
    trials: PositiveInt
    """All the settings that were tried, with those that were stopped early or failed."""
    stopped: NonNegativeInt = 0
    failed: NonNegativeInt = 0
    other_trials: NonNegativeInt = 0
    """Those of the folder's other searches for the system, on the same data and with the same preset."""
    space: dict[str, str]
    preset: str | None = None
    chosen: dict[str, str] = {}
    """The winner's value of each searched setting, as JSON. A run whose own value differs was changed by hand."""


class TrialOrder(Options):
    """One trial, as an executor's worker is told of it."""

    folder: Path
    """Where its run is stored, in place of `out`."""
    changes: dict[str, Any]
    medians: dict[str, list[float]] = {}
    """By training: the validation score that it must have reached after each epoch."""
