"""`bench report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...config.defaults import DEFAULT_OUT
from .. import flags
from ..writing import deliver, format_of


def report(
    folder: flags.Folder = DEFAULT_OUT,
    format: Annotated[
        str | None,
        Option(metavar="table|markdown|csv|json|latex|html|bibtex", help="Default: by --output's ending, or table."),
    ] = None,
    output: flags.Output = None,
    layout: Annotated[
        Path | None, Option(metavar="FILE.toml", help="One table's names, groups, columns, caption and label.")
    ] = None,
    notes: flags.Notes = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help="Write the figures there, as PDF and PNG.")] = None,
    protocol: flags.Protocol = None,
    datasets: flags.Only = None,
    tasks: flags.Only = None,
    systems: flags.Only = None,
    metrics: flags.Metrics = None,
    reference: Annotated[str | None, Option(metavar="SYSTEM", help="Test every row against this one.")] = None,
    test: flags.Test = None,
    digits: flags.Digits = None,
    errors: Annotated[
        str | None, Option(metavar="none|se|ci", help="Standard errors over seeds, or 95% intervals over dialogues.")
    ] = None,
    published: Annotated[bool, Option("--published", help="Add the figures that papers give, as quoted.")] = False,
    all_versions: flags.AllVersions = False,
    per_example: Annotated[
        bool, Option("--per-example", help="Give a row for each example, with its scores, as csv or json.")
    ] = False,
    by: Annotated[
        str | None, Option(metavar="key|turn|FIELD", help="Slice the scores, with counts and intervals.")
    ] = None,
    unresolved: Annotated[
        bool, Option("--unresolved", help="List unknown, ambiguous and repeated names, and replies with no list.")
    ] = False,
    cases: Annotated[flags.Several, Option(metavar="ID,ID", help="Show these dialogues with each output.")] = None,
    appendix: Annotated[bool, Option("--appendix", help="List each system's settings and compute.")] = False,
) -> None:
    """Make tables and figures from stored runs."""
    from ...reports.from_folder import report as make_report

    form = format_of(format, output, "csv" if per_example else "table")
    result = make_report(
        folder,
        protocol=protocol,
        datasets=flags.joined(datasets),
        tasks=flags.joined(tasks),
        systems=flags.joined(systems),
        metrics=flags.joined(metrics),
        reference=reference,
        test=test,
        digits=digits,
        errors=errors,
        published=published,
        all_versions=all_versions,
        per_example=per_example,
        by=by,
        unresolved=unresolved,
        layout=layout,
        notes=notes,
        cases=flags.joined(cases),
        appendix=appendix,
    )
    text = result.render(form)
    if output or form != "table" or not result.prints_omissions:
        for note in result.omissions:
            flags.note(note)
    for warning in result.warnings(form):
        flags.note(f"Warning: {warning}")
    deliver(text, output)
    if figures:
        flags.note(f"Wrote {len(result.figures(figures))} files to {figures}.")
