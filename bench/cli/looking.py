"""The commands that show what there is."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from ...datasets.errors import InputError
from . import flags


def list_(
    what: Annotated[str | None, Argument(metavar="[systems|datasets|metrics|SYSTEM]")] = None,
    format: flags.Format = "table",
) -> None:
    """List the systems, datasets and metrics, or one system's settings."""
    from ..listing import listing

    flags.show(listing(what, format))


def data(
    name: Annotated[str, Argument(metavar="NAME|FOLDER")],
    data_dir: flags.DataDir = None,
    format: flags.Format = "table",
) -> None:
    """Validate a dataset, downloading it if need be, and print its statistics."""
    from ..listing import describe_dataset

    flags.show(describe_dataset(name, data_dir, format))


def prompts(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Copy the extractors' prompt templates to a folder, to edit and use with --set prompts=DIR."""
    from ...systems.extractors.templates import BUILT_IN
    from ..options import write

    folder = folder.expanduser()
    templates = sorted(BUILT_IN.glob("*.j2"))
    for there in filter(Path.exists, (folder / template.name for template in templates)):
        raise InputError(f"{there} exists, and may hold your edits. Choose another folder.")
    for template in templates:
        write(folder / template.name, template.read_bytes())
    flags.show(f"Wrote {len(templates)} templates to {folder}. Use them with --set prompts={folder}.")


def cache(context: Context) -> None:
    """Show the cache's size, or prune it."""
    from ..cache import sizes

    if not context.invoked_subcommand:
        flags.show(sizes())


def prune(
    older_than: Annotated[float | None, Option(min=0, metavar="DAYS", help="Unused for so long. Default: 30.")] = None,
    max_size: Annotated[float | None, Option(min=0, metavar="GB", help="The longest unused go first.")] = None,
    replies: Annotated[bool, Option("--replies", help="LLM replies too, which may have cost money.")] = False,
) -> None:
    """Remove cached stages. Downloads and stored runs stay."""
    from .. import cache

    flags.show(cache.prune(older_than, max_size, replies=replies))
