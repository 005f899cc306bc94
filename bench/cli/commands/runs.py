"""The commands that run systems: `run`, `tune`, `study` and `profile`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...config.run_options import ProfileArguments, RunArguments, RunOptions, TalkOptions, Workload
from ...config.save_options import SaveArguments
from ...config.tune_options import TuneArguments
from .. import flags
from ..writing import deliver_result, finish_with

_DryRun = Annotated[bool, Option("--dry-run", help="List the runs, stages and LLM calls, and stop.")]
_STUDY_OPTIONS = ("datasets", "seeds", "preset", "set", "sweep", "limit", "out", "data_dir", "device", "llm", "jobs")


@flags.with_flags(RunArguments)
def run(given: flags.Given, dry_run: _DryRun = False) -> None:
    """Train and score systems, and print them beside the trivial baselines."""
    from ...config.run_config import configure
    from ...run.dry_run import dry_run_lines
    from ...run.progress_bars import Bars
    from ...run.run import execute

    config = configure(**given)
    if dry_run:
        flags.show("\n".join(dry_run_lines(config)))
        return
    finish_with(execute(config, Bars()))


@flags.with_flags(TuneArguments, without=["sweep", "shard"])
def tune(given: flags.Given) -> None:
    """Search for the best settings on validation data, then run the winner and write its config."""
    from ...tune.tune import tune as search

    result = search(**given)
    flags.show(result)
    raise Exit(bool(result.failures))


@flags.with_flags(RunOptions, only=["systems", *_STUDY_OPTIONS])
def study(
    given: flags.Given,
    configs: Annotated[
        list[Path], Argument(metavar="CONFIG.toml...", help="The runs, with [[tables]], [[figures]] or [summary].")
    ],
    output: Annotated[
        Path | None,
        Option(metavar="DIR", help="Default: a folder named as the config or, for a summary, the config's own."),
    ] = None,
    stored: Annotated[bool, Option("--stored", help="Run nothing, and use the runs in the config's folder.")] = False,
    dry_run: _DryRun = False,
) -> None:
    """Run what the configs still need, and write their tables and figures for a paper, or update their summaries.

    --systems chooses among the configs' systems.
    """
    from ...run.progress_bars import Bars
    from ...study.studies import read_studies

    has_failed = False
    for chosen in read_studies(configs, given, output=output, stored=stored):
        if dry_run:
            flags.show("\n".join(chosen.dry_run()))
            continue
        files, warnings, failures = chosen.make(Bars())
        for warning in warnings:
            flags.note(f"Warning: {warning}")
        if files:
            flags.show("\n".join(map(str, files)))
        else:
            flags.note("Nothing was written, since it would lack these runs:\n" + "\n".join(failures))
        has_failed = has_failed or bool(failures)
    raise Exit(has_failed)


@flags.with_flags(ProfileArguments, without=[*TalkOptions.model_fields, *Workload.model_fields])
def profile(given: flags.Given, format: flags.Format = "table") -> None:
    """Measure latency, throughput, memory and cost, and store them with the runs."""
    from ...profile.profile import profile as measure
    from ...reports.writers import require_format

    form = require_format(format)  # a mistyped format should not cost the measurement
    result = measure(**given)
    deliver_result(result, form)
    raise Exit(bool(result.failures))


@flags.with_flags(SaveArguments, without=["sweep", "allow_code"])
def save(given: flags.Given) -> None:
    """Write one system into a folder that works without its dataset. It is trained first if need be."""
    from ...saving.save import save as write

    flags.show(write(**given))
