"""The commands that work from stored runs, without a model or a dataset."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...datasets.errors import InputError
from ..defaults import DEFAULT_OUT
from . import flags

_FORMATS = {
    **dict.fromkeys(("", ".txt", ".text", ".log", ".out"), "table"),
    **{".md": "markdown", ".markdown": "markdown", ".csv": "csv", ".json": "json"},
    **{".tex": "latex", ".latex": "latex", ".html": "html", ".htm": "html"},
}
_CHOICES = "The formats are table (.txt), markdown (.md), csv, json, latex (.tex) and html."
_RULE = "[SYSTEM:]METRIC=VALUE"


def report(
    folder: flags.Folder = DEFAULT_OUT,
    format: Annotated[
        str | None,
        Option(metavar="table|markdown|csv|json|latex|html", help="Default: by --output's ending, or table."),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write to a file.")] = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help="Write the figures there, as PDF and PNG.")] = None,
    protocol: flags.Protocol = None,
    datasets: flags.Only = None,
    tasks: flags.Only = None,
    systems: flags.Only = None,
    metrics: flags.Only = None,
    reference: Annotated[str | None, Option(metavar="SYSTEM", help="Test every row against this one.")] = None,
    test: flags.Test = None,
    digits: flags.Digits = None,
    errors: Annotated[
        str | None, Option(metavar="none|se|ci", help="Standard errors over seeds, or 95% intervals over dialogues.")
    ] = None,
    published: Annotated[bool, Option("--published", help="Add the figures that papers give, as quoted.")] = False,
    all_versions: flags.AllVersions = False,
) -> None:
    """Make tables and figures from stored runs."""
    options = flags.given(locals(), "format", "output", "figures")
    from .. import reporting
    from ..options import require_text_ending, write

    if output:
        require_text_ending(output, f"{_CHOICES} --figures writes PDF and PNG.")
    form = format or _FORMATS.get(output.suffix.lower() if output else "")
    if not form:
        raise InputError(f"The ending of {output} names no format. {_CHOICES} Change it, or add --format.")
    result = reporting.report(**options)
    text = result.render(form)
    for note in result.omissions if output or form.lower() != "table" else ():
        flags.note(note)
    if output:
        write(output, text + "\n")
    else:
        flags.show(text)
    if figures:
        flags.note(f"Wrote {len(result.figures(figures))} files to {figures}.")


def compare(
    a: Annotated[str, Argument(metavar="A", help="A system's name or label, or a folder of runs.")],
    b: Annotated[str, Argument(metavar="B", help="The same.")],
    folder: Annotated[Path, Option("--dir", "--out", metavar="DIR", help="Where names are looked up.")] = DEFAULT_OUT,
    format: flags.DataFormat = "table",
    protocol: flags.Protocol = None,
    datasets: flags.Only = None,
    tasks: flags.Only = None,
    metrics: flags.Only = None,
    test: flags.Test = None,
    digits: flags.Digits = None,
    all_versions: flags.AllVersions = False,
) -> None:
    """Give A less B on each metric, with its interval and p-value."""
    options = flags.given(locals(), "format")
    from .. import comparing

    flags.show(comparing.compare(**options).render(format))


def check(
    baseline: Annotated[Path, Argument(metavar="BASELINE", help="A JSON file, fit to commit.")],
    folder: flags.Folder = DEFAULT_OUT,
    update: Annotated[bool, Option("--update", help="Write the baseline from the runs, with the rules.")] = False,
    tolerance: Annotated[
        flags.Several, Option(metavar="[METRIC=]0.01|2%", help="The drop allowed. Default: 1%.")
    ] = None,
    floor: Annotated[flags.Several, Option(metavar=_RULE, help="The worst score allowed.")] = None,
    budget: Annotated[flags.Several, Option(metavar=_RULE, help="As in p95=50, or p95=20% over the baseline.")] = None,
    require_fresh: Annotated[
        bool, Option("--require-fresh", help="Fail if `bench run` reused a run, a stage or an LLM reply.")
    ] = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Write a Markdown summary.")] = None,
    protocol: flags.Protocol = None,
    systems: flags.Only = None,
    metrics: flags.Only = None,
) -> None:
    """Exit with 1 if the runs are worse than a baseline, over a budget, or missing."""
    options = flags.given(locals(), "junit", "summary")
    from ..checks import checking
    from ..options import write

    verdict = checking.check(**options)
    flags.show(verdict)
    for path, form in ((junit, "junit"), (summary, "markdown")):
        if path:
            write(path, verdict.render(form) + "\n")
    raise Exit(not verdict.passed)


def export_sheet(
    folder: flags.Folder = DEFAULT_OUT,
    sheet: Annotated[Path, Option(metavar="FILE", help="For the raters.")] = Path("sheet.csv"),
    key: Annotated[Path, Option(metavar="FILE", help="Not for the raters.")] = Path("key.json"),
    datasets: flags.Only = None,
    systems: flags.Only = None,
    dialogues: Annotated[int, Option(metavar="N", help="How many to sample.")] = 20,
    seed: Annotated[int, Option(metavar="N", help="For the sample and the order.")] = 0,
) -> None:
    """Write a blind, shuffled sheet of sampled responses, and its key."""
    options = flags.given(locals())
    from .. import rating

    flags.show(f"Wrote {rating.export_sheet(**options)} responses to {sheet}. Give each rater a copy, and keep {key}.")
    flags.show("Raters fill in fluency and informativeness with 1 (poor), 2 or 3 (good), and save as CSV UTF-8.")


def score_sheets(
    sheets: Annotated[list[Path], Argument(metavar="SHEET...", help="One for each rater.")],
    key: Annotated[Path, Option(metavar="FILE", help="Written with the sheet.")] = Path("key.json"),
    format: flags.DataFormat = "table",
) -> None:
    """Report fluency, informativeness and Fleiss' kappa from filled sheets."""
    from .. import rating

    flags.show(rating.read_ratings(key, sheets).render(format))
