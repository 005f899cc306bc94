"""`bench check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...config.defaults import DEFAULT_OUT
from .. import flags

_RULE = "[SYSTEM:]METRIC=VALUE"


def check(
    baseline: Annotated[Path, Argument(metavar="BASELINE", help="A JSON file, fit to commit.")],
    folder: flags.Folder = DEFAULT_OUT,
    update: Annotated[bool, Option("--update", help="Write the baseline from the runs, with the rules.")] = False,
    tolerance: Annotated[
        flags.Several, Option(metavar="[METRIC=]0.01|2%", help="The drop allowed. Default: 1%.")
    ] = None,
    floor: Annotated[
        flags.Several, Option(metavar=_RULE, help="The worst score allowed. On a slice: em[lang=de]=0.3.")
    ] = None,
    budget: Annotated[flags.Several, Option(metavar=_RULE, help="As in p95=50, or p95=20% over the baseline.")] = None,
    must_pass: Annotated[
        flags.Several,
        Option(metavar="FIELD[=VALUE]", help="Dialogues that must be right, besides those with a true must_pass."),
    ] = None,
    require_fresh: Annotated[
        bool, Option("--require-fresh", help="Fail if `bench run` reused a run, a stage or an LLM reply.")
    ] = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Write a Markdown summary.")] = None,
    protocol: flags.Protocol = None,
    systems: flags.Only = None,
    metrics: flags.Metrics = None,
) -> None:
    """Exit with 1 if the runs are worse than a baseline, over a budget, or missing."""
    from ...checks.check import check as make_verdict
    from ...store.output import write

    verdict = make_verdict(
        baseline,
        folder,
        update=update,
        tolerance=tolerance,
        floor=floor,
        budget=budget,
        must_pass=must_pass,
        protocol=protocol,
        systems=flags.joined(systems),
        metrics=flags.joined(metrics),
        require_fresh=require_fresh,
    )
    flags.show(verdict)
    for path, form in ((junit, "junit"), (summary, "markdown")):
        if path:
            write(path, verdict.render(form) + "\n")
    raise Exit(not verdict.passed)
