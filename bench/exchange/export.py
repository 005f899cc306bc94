"""`export`: a split's queries without their labels, and what else an outside system needs."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...datasets import InputError, Query
from ...datasets.filters import grouped
from ..config.arguments import ExportArguments
from ..config.declaring import takes
from ..store.output import write
from ..tasks.abilities import RankingTask
from .selection import load_examples, task_of


@takes(ExportArguments)
def export(arguments: ExportArguments) -> list[Path]:
    """Write a split's queries, without their labels, for a system that runs elsewhere.

    The files are `queries.jsonl`, `catalogue.jsonl` and, for `extract`, `filters.jsonl`.

    Returns:
        The files that were written.

    Raises:
        InputError: If the dataset lacks the task or the split, or a file cannot be written.
    """
    task = task_of(arguments)
    if arguments.output.resolve() == Path(arguments.dataset).expanduser().resolve():
        raise InputError("That would write over the dataset's own files. Choose another folder.")
    data, asked = load_examples(arguments)
    items = ({"id": item.id, "title": item.title, "attributes": grouped(item.attributes)} for item in data.catalogue)
    files = {"queries.jsonl": _lines(_query(query) for query, _ in asked), "catalogue.jsonl": _lines(items)}
    files |= {name: _lines(records) for name, records in task.export_records(data).items()}
    if arguments.qrels:
        if not isinstance(task, RankingTask):
            raise InputError(f"{task.name} has no qrels. Leave out --qrels.")
        files["qrels.txt"] = task.qrels(asked, data, arguments.protocol)
    return [write(arguments.output / name, text) for name, text in files.items()]


def _query(query: Query) -> dict[str, Any]:
    turns = [{"speaker": turn.speaker, "text": turn.text, "items": turn.items} for turn in query.turns]
    return {"id": query.id, "dialogue": query.dialogue, "speaker": query.speaker, "turns": turns}


def _lines(records: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)
