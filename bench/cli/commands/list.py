"""`bench list`."""

from typing import Annotated

from typer import Argument

from .. import flags


def list_(
    what: Annotated[
        str | None, Argument(metavar="[systems|datasets|metrics|simulators|rubrics|backends|SYSTEM]")
    ] = None,
    format: flags.Format = "table",
) -> None:
    """List the systems, datasets, metrics, simulators, rubrics and LLM back ends, or one system's settings."""
    from ...reports.kinds.listing import listing

    flags.show(listing(what).render(format))
