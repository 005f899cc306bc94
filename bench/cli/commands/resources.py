"""The commands for what runs draw on: `list`, `data`, `prompts` and `cache`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from ....core.errors import InputError
from ...config.run_options import Examples
from .. import flags
from ..writing import deliver, format_of


def list_(
    what: Annotated[
        str | None, Argument(metavar="[systems|datasets|metrics|simulators|rubrics|backends|SYSTEM]")
    ] = None,
    format: flags.Format = "table",
) -> None:
    """List the systems, datasets, metrics, simulators, rubrics and LLM back ends, or one system's settings."""
    from ...reports.kinds.listing import listing

    flags.show(listing(what).render(format))


@flags.with_flags(Examples, only=["data_dir"])
def data(
    given: flags.Given,
    names: Annotated[list[str], Argument(metavar="NAME|FOLDER|FILE.py:Class ...")],
    format: flags.AnyFormat = None,
    output: flags.Output = None,
) -> None:
    """Validate datasets, downloading them if need be, and print their statistics."""
    from ....datasets import load
    from ...reports.kinds.datasets import describe_datasets

    form, data_dir = format_of(format, output), Examples.of(given).data_dir
    sources = [part.strip() for name in names for part in ([name] if Path(name).exists() else name.split(","))]
    deliver(describe_datasets([load(source, data_dir) for source in sources], form), output)


def prompts(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Copy the built-in prompt templates to a folder, to edit and use with --set prompts=DIR."""
    from ....systems.llm.templates import built_in_templates
    from ...store.output import write

    folder = folder.expanduser()
    templates = built_in_templates()
    for template in templates:
        if (folder / template.name).exists():
            raise InputError(f"{folder / template.name} exists, and may hold your edits. Choose another folder.")
    for template in templates:
        write(folder / template.name, template.read_bytes())
    flags.show(f"Wrote {len(templates)} templates to {folder}. Use them with --set prompts={folder}.")


def cache(context: Context) -> None:
    """Show the cache's size, or prune it."""
    from ....core.locations import cache_folder
    from ...reports.model import Column, ReportTable, Section, columns
    from ...reports.output import Output
    from ...store.cache import sizes

    if context.invoked_subcommand:
        return
    kinds = sizes()
    kinds["total"] = [size for entries in kinds.values() for size in entries]
    rows = [[kind, f"{len(entries):,}", f"{sum(entries) / 1e6:,.1f}"] for kind, entries in kinds.items()]
    headings = [Column("kind", "text"), *columns("number", "entries", "MB")]
    flags.show(Output([], [ReportTable(str(cache_folder()), headings, [Section.of(rows)])]))


def prune(
    older_than: Annotated[float | None, Option(min=0, metavar="DAYS", help="Unused for so long. Default: 30.")] = None,
    max_size: Annotated[
        float | None,
        Option(
            min=0,
            metavar="GB",
            help="Remove the longest unused until so much is left. Downloads, and replies that are kept, do not count.",
        ),
    ] = None,
    replies: Annotated[bool, Option("--replies", help="LLM replies too, which may have cost money.")] = False,
) -> None:
    """Remove cached stages. Downloads and stored runs stay."""
    from ...store.cache import prune as remove_entries

    removed = remove_entries(older_than, max_size, replies=replies)
    kept = "" if replies else " LLM replies are kept, unless you add --replies."
    flags.show(f"Removed {len(removed):,} entries, {sum(removed) / 1e6:,.1f} MB.{kept}")
