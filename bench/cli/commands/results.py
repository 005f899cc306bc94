"""The commands that read stored runs: `report`, `compare`, `check` and `history`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from ...config.arguments import CheckArguments, CompareArguments, HistoryArguments, ReportArguments
from .. import flags
from ..writing import deliver_result, format_of

_Figures = Annotated[Path | None, Option(metavar="DIR", help="Write the figures there, as PDF and PNG.")]


@flags.with_flags(ReportArguments)
def report(
    given: flags.Given,
    format: Annotated[
        str | None,
        Option(metavar="table|markdown|csv|json|latex|html|bibtex", help="Default: by --output's ending, or table."),
    ] = None,
    output: flags.Output = None,
    figures: _Figures = None,
) -> None:
    """Make tables and figures from stored runs."""
    from ...reports.report import report as make_report

    form = format_of(format, output, "csv" if "per_example" in given else "table")
    result = make_report(**given)
    deliver_result(result, form, output)
    for warning in result.warnings(form):
        flags.note(f"Warning: {warning}")
    if figures:
        flags.note(f"Wrote {len(result.figures(figures))} files to {figures}.")


@flags.with_flags(CompareArguments)
def compare(given: flags.Given, format: flags.AnyFormat = None, output: flags.Output = None) -> None:
    """Give A less B on each metric, with its interval and p-value."""
    from ...reports.compare import compare as make_comparison

    deliver_result(make_comparison(**given), format_of(format, output), output)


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


@flags.with_flags(HistoryArguments)
def history(
    given: flags.Given, format: flags.AnyFormat = None, output: flags.Output = None, figures: _Figures = None
) -> None:
    """Show a live system's scores, latency and cost over its runs."""
    from ...checks.history.history import history as make_history

    form, result = format_of(format, output), make_history(**given)
    deliver_result(result, form, output)
    if figures:
        flags.note(f"Wrote {len(result.figures(figures))} files to {figures}.")
