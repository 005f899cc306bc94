"""Prints a command's result, or writes it to the file of `--output`, whose ending names the format."""

from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from ...core.errors import InputError
from . import flags

if TYPE_CHECKING:
    from ..reports.output import Output
    from ..reports.report import Report

_FORMATS = {
    ".txt": "table",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".bib": "bibtex",
    ".csv": "csv",
    ".json": "json",
}
_CHOICES = "The formats are table (.txt), markdown (.md), csv, json, latex (.tex), html and bibtex (.bib)."


def format_of(format: str | None, output: Path | None, default: str = "table") -> str:
    """The format that was asked for, or else the one that the file's ending names. Raises `InputError`."""
    from ..store.output import require_text_ending

    if output:
        require_text_ending(output, f"{_CHOICES} --figures writes PDF and PNG.")
    ending = output.suffix.lower() if output else ""
    if format or not ending:
        return (format or default).lower()
    if ending not in _FORMATS:
        raise InputError(f"The ending of {output} names no format. {_CHOICES} Change it, or add --format.")
    return _FORMATS[ending]


def deliver_result(result: "Output | Report", format: str, output: Path | None = None) -> None:
    """What the tables leave out goes to standard error, unless it is printed under them."""
    deliver(result.render(format), output)
    if output or format != "table" or not result.prints_omissions:
        for omission in result.omissions:
            flags.note(omission)


def finish_with(result: "Report") -> None:
    """Print the scores of new runs and what they reused, and exit with 1 if any run failed."""
    flags.show(result)
    for line in result.reused:
        flags.note(line)
    raise Exit(bool(result.failures))


def deliver(text: str, output: Path | None) -> None:
    from ..store.output import write

    if output:
        write(output, text + "\n")
    else:
        flags.show(text)
