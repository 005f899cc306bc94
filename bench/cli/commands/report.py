"""`bench report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...config.arguments import ReportArguments
from .. import flags
from ..writing import deliver_result, format_of


@flags.with_flags(ReportArguments)
def report(
    given: flags.Given,
    format: Annotated[
        str | None,
        Option(metavar="table|markdown|csv|json|latex|html|bibtex", help="Default: by --output's ending, or table."),
    ] = None,
    output: flags.Output = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help="Write the figures there, as PDF and PNG.")] = None,
) -> None:
    """Make tables and figures from stored runs."""
    from ...reports.from_folder import report as make_report

    form = format_of(format, output, "csv" if "per_example" in given else "table")
    result = make_report(**given)
    deliver_result(result, form, output)
    for warning in result.warnings(form):
        flags.note(f"Warning: {warning}")
    if figures:
        flags.note(f"Wrote {len(result.figures(figures))} files to {figures}.")
