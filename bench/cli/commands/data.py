"""`bench data`."""

from typing import Annotated

from typer import Argument

from .. import flags


def data(
    name: Annotated[str, Argument(metavar="NAME|FOLDER|FILE.py:Class")],
    data_dir: flags.DataDir = None,
    format: flags.Format = "table",
) -> None:
    """Validate a dataset, downloading it if need be, and print its statistics."""
    from ...reports.dataset_summary import describe_dataset

    flags.show(describe_dataset(name, data_dir, format))
