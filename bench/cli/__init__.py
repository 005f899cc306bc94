"""The `bench` command. Results go to standard output, progress and errors to standard error.

Each command imports what it needs when it runs, so that `bench --help` is quick.
"""

import io
import sys
from typing import Annotated

import typer

from ...datasets.errors import InputError, Stopped, describe
from . import exchanging, looking, reading, running

app = typer.Typer(
    help="Train, score and compare conversational recommenders and preference extractors under one set of rules.",
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (running.run, reading.report, reading.compare, reading.check, running.profile):
    app.command()(command)
app.command()(exchanging.export)
app.command()(exchanging.score)
app.command("list")(looking.list_)
app.command()(looking.data)
app.command()(looking.prompts)

rate = typer.Typer(help="Have people rate responses blind.", no_args_is_help=True, rich_markup_mode=None)
rate.command("export")(reading.export_sheet)
rate.command("score")(reading.score_sheets)
app.add_typer(rate, name="rate")

cache = typer.Typer(callback=looking.cache, invoke_without_command=True, rich_markup_mode=None)
cache.command()(looking.prune)
app.add_typer(cache, name="cache")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"crsbench {version('crsbench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """The flags that come before a command."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bench")
    except (InputError, Stopped, OSError) as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
