"""`bench report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ....datasets.common.errors import InputError
from ...config.defaults import DEFAULT_OUT
from .. import flags

_FORMATS = {
    **dict.fromkeys(("", ".txt", ".text", ".log", ".out"), "table"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".tex", ".latex"), "latex"),
    **dict.fromkeys((".html", ".htm"), "html"),
    ".csv": "csv",
    ".json": "json",
}
_CHOICES = "The formats are table (.txt), markdown (.md), csv, json, latex (.tex) and html."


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
        bool, Option("--unresolved", help="List the rankings' unknown, ambiguous and repeated names.")
    ] = False,
) -> None:
    """Make tables and figures from stored runs."""
    from ...reports.report import report as make_report
    from ...store.output import require_text_ending, write

    if output:
        require_text_ending(output, f"{_CHOICES} --figures writes PDF and PNG.")
    form = format or _format_of(output, per_example)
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
    )
    text = result.render(form)
    if output or form.lower() != "table" or by or unresolved:
        for note in result.omissions:
            flags.note(note)
    if output:
        write(output, text + "\n")
    else:
        flags.show(text)
    if figures:
        flags.note(f"Wrote {len(result.figures(figures))} files to {figures}.")


def _format_of(output: Path | None, per_example: bool) -> str:
    """The format that a file's ending names. Without one it is a table, or CSV for a row for each example."""
    ending = output.suffix.lower() if output else ""
    if ending not in _FORMATS:
        raise InputError(f"The ending of {output} names no format. {_CHOICES} Change it, or add --format.")
    return "csv" if per_example and not ending else _FORMATS[ending]
