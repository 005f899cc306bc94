"""`bench study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...config.run_options import RunOptions
from .. import flags

_OPTIONS = ("datasets", "seeds", "preset", "set", "sweep", "limit", "out", "data_dir", "device", "llm", "jobs")


@flags.with_flags(RunOptions, only=_OPTIONS)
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
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, stages and LLM calls, and stop.")] = False,
    systems: Annotated[list[str] | None, Option(metavar="A,B", help="Only these of the configs' systems.")] = None,
) -> None:
    """Run what the configs still need, and write their tables and figures for a paper, or update their summaries."""
    from ...run.progress_bars import Bars
    from ...study.studies import read_studies

    has_failed = False
    for each in read_studies(configs, given, systems=",".join(systems or ()) or None, output=output, stored=stored):
        if dry_run:
            flags.show("\n".join(each.dry_run()))
            continue
        files, warnings, failures = each.make(Bars())
        for warning in warnings:
            flags.note(f"Warning: {warning}")
        if files:
            flags.show("\n".join(map(str, files)))
        else:
            flags.note("Nothing was written, since it would lack these runs:\n" + "\n".join(failures))
        has_failed = has_failed or bool(failures)
    raise Exit(has_failed)
