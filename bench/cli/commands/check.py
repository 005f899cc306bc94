"""`bench check`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from ...config.arguments import CheckArguments
from .. import flags


@flags.with_flags(CheckArguments)
def check(
    given: flags.Given,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Write a Markdown summary.")] = None,
) -> None:
    """Exit with 1 if the runs are worse than a baseline, over a budget, or missing."""
    from ...checks.check import check as make_verdict
    from ...store.output import write

    verdict = make_verdict(**given)
    flags.show(verdict)
    for path, form in ((junit, "junit"), (summary, "markdown")):
        if path:
            write(path, verdict.render(form) + "\n")
    raise Exit(not verdict.passed)
