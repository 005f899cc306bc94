"""`bench score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...config.defaults import DEFAULT_OUT
from .. import flags


def score(
    file: Annotated[Path, Argument(metavar="FILE", help="The predictions.")],
    dataset: flags.Dataset,
    task: flags.Task,
    name: Annotated[str, Option(metavar="LABEL", help="The system's name in tables.")],
    seed: Annotated[int, Option(metavar="N", help="Give each run of one system its own.")] = 0,
    layout: Annotated[
        str | None, Option(metavar="jsonl|json|csv|parquet|trec|text", help="Default: by the content and ending.")
    ] = None,
    depth: Annotated[
        int | None, Option(metavar="N", help="How many items were asked for. Default: the most common length.")
    ] = None,
    split: flags.Split = None,
    limit: flags.Limit = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where runs are stored.")] = DEFAULT_OUT,
    data_dir: flags.DataDir = None,
) -> None:
    """Score a file of predictions, and store it as a run."""
    from ...exchange.score import score as store_and_score

    result = store_and_score(
        file,
        dataset=dataset,
        task=task,
        name=name,
        seed=seed,
        split=split,
        limit=limit,
        layout=layout,
        out=out,
        data_dir=data_dir,
        depth=depth,
    )
    flags.show(result)
    for line in result.reused:
        flags.note(line)
    raise Exit(bool(result.failures))
