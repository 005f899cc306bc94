"""`bench study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...config.run_options import RunOptions
from .. import flags

_FOR_RUNNING = ("datasets", "seeds", "preset", "set", "sweep", "limit", "device", "llm", "jobs")


@flags.with_flags(RunOptions, only=[*_FOR_RUNNING, "out", "data_dir"])
def study(
    given: flags.Given,
    config: Annotated[Path, Argument(metavar="CONFIG.toml", help="The runs, with [[tables]] and [[figures]].")],
    output: Annotated[
        Path | None, Option(metavar="DIR", help="Where the files go. Default: a folder named as the config.")
    ] = None,
    stored: Annotated[bool, Option("--stored", help="Run nothing, and use the runs in the config's folder.")] = False,
) -> None:
    """Run what a config still needs, and write its tables, figures, appendix and references for a paper."""
    from ....datasets import InputError
    from ...config.run_config import configure
    from ...paper.study import Study
    from ...run.progress_bars import Bars

    if stored and any(name in given for name in _FOR_RUNNING):
        raise InputError("--stored runs nothing, so it takes no flags for runs. To choose among runs, use --out.")
    chosen = configure(config, **given)
    files, warnings, failures = Study(chosen).make(output or Path(config.stem), Bars(), stored=stored)
    for warning in warnings:
        flags.note(f"Warning: {warning}")
    if files:
        flags.show("\n".join(map(str, files)))
    else:
        flags.note("No table was written, since it would lack these runs:\n" + "\n".join(failures))
    raise Exit(bool(failures))
