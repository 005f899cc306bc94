"""`bench cache` and `bench cache prune`."""

from typing import Annotated

from typer import Context, Option

from .. import flags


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
    max_size: Annotated[float | None, Option(min=0, metavar="GB", help="The longest unused go first.")] = None,
    replies: Annotated[bool, Option("--replies", help="LLM replies too, which may have cost money.")] = False,
) -> None:
    """Remove cached stages. Downloads and stored runs stay."""
    from ...store.cache import prune as remove_entries

    removed = remove_entries(older_than, max_size, replies=replies)
    kept = "" if replies else " LLM replies are kept, unless you add --replies."
    flags.show(f"Removed {len(removed):,} entries, {sum(removed) / 1e6:,.1f} MB.{kept}")
