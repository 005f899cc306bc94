"""`bench compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...config.defaults import DEFAULT_OUT
from .. import flags
from ..writing import deliver, format_of


def compare(
    a: Annotated[str, Argument(metavar="A", help="A system's name or label, or a folder of runs.")],
    b: Annotated[str, Argument(metavar="B", help="The same.")],
    folder: Annotated[Path, Option("--dir", "--out", metavar="DIR", help="Where names are looked up.")] = DEFAULT_OUT,
    format: flags.AnyFormat = None,
    output: flags.Output = None,
    protocol: flags.Protocol = None,
    datasets: flags.Only = None,
    tasks: flags.Only = None,
    metrics: flags.Metrics = None,
    test: flags.Test = None,
    digits: flags.Digits = None,
    all_versions: flags.AllVersions = False,
    examples: Annotated[bool, Option("--examples", help="List the examples on which A is worse or better.")] = False,
) -> None:
    """Give A less B on each metric, with its interval and p-value."""
    from ...reports.compare import compare as make_comparison

    result = make_comparison(
        a,
        b,
        folder=folder,
        protocol=protocol,
        datasets=flags.joined(datasets),
        tasks=flags.joined(tasks),
        metrics=flags.joined(metrics),
        test=test,
        digits=digits,
        all_versions=all_versions,
        examples=examples,
    )
    form = format_of(format, output)
    text = result.render(form)
    if output or form != "table":
        for omission in result.omissions:
            flags.note(omission)
    deliver(text, output)
