"""`bench run`."""

from typing import Annotated

from typer import Exit, Option

from ...config.run_options import RunArguments
from .. import flags


@flags.with_flags(RunArguments)
def run(
    given: flags.Given,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, stages and LLM calls, and stop.")] = False,
) -> None:
    """Train and score systems, and print them beside the trivial baselines."""
    from ...config.run_config import configure
    from ...run.dry_run import dry_run_lines
    from ...run.progress_bars import Bars
    from ...run.run import execute

    config = configure(**given)
    if dry_run:
        flags.show("\n".join(dry_run_lines(config)))
        return
    result = execute(config, Bars())
    flags.show(result)
    for line in result.reused:
        flags.note(line)
    raise Exit(bool(result.failures))
