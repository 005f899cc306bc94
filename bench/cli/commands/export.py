"""`bench export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import flags


def export(
    dataset: flags.Dataset,
    task: flags.Task,
    output: Annotated[Path, Option("--output", "--out", metavar="DIR", help="Where the files go.")] = Path("export"),
    qrels: Annotated[bool, Option("--qrels", help="Write the labels too, as TREC qrels.")] = False,
    protocol: Annotated[str, Option(metavar="standard|paper|novel", help="Whose targets the qrels hold.")] = "standard",
    split: flags.Split = None,
    limit: flags.Limit = None,
    data_dir: flags.DataDir = None,
) -> None:
    """Write a split's queries, without labels, and its catalogue."""
    from ...exchange.export import export as write_files
    from ...tasks.registry import TASKS

    written = write_files(
        output,
        dataset=dataset,
        task=task,
        split=split,
        limit=limit,
        qrels=qrels,
        protocol=protocol,
        data_dir=data_dir,
    )
    flags.show("\n".join(map(str, written)))
    if any(each.per_turn for name, each in TASKS.items() if name == task.strip().lower()):
        flags.note("A later query of a dialogue holds an earlier one's answer: predict each from its own turns alone.")
