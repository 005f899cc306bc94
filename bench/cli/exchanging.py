"""The commands for systems that run elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..defaults import DEFAULT_OUT
from . import flags

_Dataset = Annotated[str, Option(metavar="NAME|FOLDER", help="`bench list datasets` shows ours.")]
_Task = Annotated[str, Option(metavar="recommend|respond|extract")]


def export(
    dataset: _Dataset,
    task: _Task,
    output: Annotated[Path, Option("--output", "--out", metavar="DIR", help="Where the files go.")] = Path("export"),
    qrels: Annotated[bool, Option("--qrels", help="Write the labels too, as TREC qrels.")] = False,
    protocol: Annotated[str, Option(metavar="standard|paper|novel", help="Whose targets the qrels hold.")] = "standard",
    split: flags.Split = None,
    limit: flags.Limit = None,
    data_dir: flags.DataDir = None,
) -> None:
    """Write a split's queries, without labels, and its catalogue."""
    options = flags.given(locals())
    from ..exchange import exporting

    flags.show("\n".join(map(str, exporting.export(**options))))
    if task.lower() != "extract":
        flags.note("A later query of a dialogue holds an earlier one's answer: predict each from its own turns alone.")


def score(
    file: Annotated[Path, Argument(metavar="FILE", help="The predictions.")],
    dataset: _Dataset,
    task: _Task,
    name: Annotated[str, Option(metavar="LABEL", help="The system's name in tables.")],
    seed: Annotated[int, Option(metavar="N", help="Give each run of one system its own.")] = 0,
    layout: Annotated[
        str | None, Option(metavar="jsonl|json|csv|parquet|trec|text", help="Default: by the content and ending.")
    ] = None,
    split: flags.Split = None,
    limit: flags.Limit = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where runs are stored.")] = DEFAULT_OUT,
    data_dir: flags.DataDir = None,
) -> None:
    """Score a file of predictions, and store it as a run."""
    options = flags.given(locals())
    from ..exchange import importing

    result = importing.score(**options)
    flags.show(result)
    for line in result.reused:
        flags.note(line)
    raise Exit(bool(result.failures))
