"""`bench data`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ...config.run_options import Examples
from .. import flags
from ..writing import deliver, format_of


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
