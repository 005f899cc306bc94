"""The `bench` command. Results go to standard output, progress and errors to standard error."""

import gc
import io
import sys
from typing import Annotated

import typer

from ...core.errors import InputError, Stopped, describe
from ...core.libraries import own_version
from .commands import exchange, judge, labels, resources, results, runs, serving

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Datasets and runs are many small records without cycles. Python's default of 700 searches them again and again."""

app = typer.Typer(
    help="Train, score and compare conversational recommenders and preference extractors under one set of rules.",
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(runs.run)
app.command()(runs.tune)
app.command()(results.report)
app.command()(results.compare)
app.command()(runs.study)
app.command()(results.check)
app.command()(results.history)
app.command()(runs.profile)
app.command()(runs.save)
app.command()(serving.chat)
app.command()(serving.serve)
app.command()(judge.judge)
app.command()(exchange.export)
app.command()(exchange.score)
app.command("import")(labels.import_)
app.command("list")(resources.list_)
app.command()(resources.data)
app.command()(resources.prompts)

rate_app = typer.Typer(help="Have people rate responses blind.", no_args_is_help=True, rich_markup_mode=None)
rate_app.command("export")(exchange.export_sheet)
rate_app.command("score")(exchange.score_sheets)
app.add_typer(rate_app, name="rate")

label_app = typer.Typer(help="Label your own chats with their filters.", no_args_is_help=True, rich_markup_mode=None)
label_app.command()(labels.fill)
label_app.command()(labels.export)
label_app.command()(labels.merge)
app.add_typer(label_app, name="label")

cache_app = typer.Typer(callback=resources.cache, invoke_without_command=True, rich_markup_mode=None)
cache_app.command()(resources.prune)
app.add_typer(cache_app, name="cache")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"crsbench {own_version()}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """The flags that come before a command."""


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bench")
    except (InputError, Stopped, OSError) as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # or Python searches everything for cycles once more as it exits
