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
    from ...analysis.names import DisplayNames
    from ...reports.dataset_summary import dataset_statistics, describe_dataset
    from ...reports.output import Output
    from ...reports.sheets import render_sheets

    form, data_dir = format_of(format, output), Examples.of(given).data_dir
    sources = [part.strip() for name in names for part in ([name] if Path(name).exists() else name.split(","))]
    if len(sources) == 1 and form in ("table", "json"):
        deliver(describe_dataset(sources[0], data_dir, form), output)
        return
    rows, sheet = dataset_statistics([load(source, data_dir) for source in sources], DisplayNames())
    deliver(Output(rows, render_sheets([sheet], "table"), _sheets=[sheet]).render(form), output)
