"""`bench data`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from .. import flags
from ..writing import deliver, format_of


def data(
    names: Annotated[list[str], Argument(metavar="NAME|FOLDER|FILE.py:Class ...")],
    data_dir: flags.DataDir = None,
    format: flags.AnyFormat = None,
    output: flags.Output = None,
) -> None:
    """Validate datasets, downloading them if need be, and print their statistics."""
    from ....datasets import load
    from ...reports.kinds.datasets import describe_datasets

    form = format_of(format, output)
    sources = [part.strip() for name in names for part in ([name] if Path(name).exists() else name.split(","))]
    deliver(describe_datasets([load(source, data_dir) for source in sources], form), output)
