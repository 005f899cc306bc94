"""`export`: a split's queries without their labels, and what else an outside system needs."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...datasets import InputError, Query
from ...datasets.filters import grouped
from ..store.output import write
from ..tasks.abilities import RankingTask
from .selection import Selection


def export(
    output: str | Path,
    *,
    dataset: str | Path,
    task: str,
    split: str | None = None,
    limit: int | None = None,
    qrels: bool = False,
    protocol: str = "standard",
    data_dir: str | Path | None = None,
) -> list[Path]:
    """Write a split's queries, without their labels, for a system that runs elsewhere.

    Args:
        output: The folder for `queries.jsonl`, `catalogue.jsonl` and, for `extract`, `filters.jsonl`.
        dataset: A name, a folder, or `file.py:Class`.
        task: `recommend`, `respond` or `extract`.
        split: `test` (the default) or `valid`.
        limit: Only a fixed sample of this many dialogues.
        qrels: For `recommend`, write the labels too, as `qrels.txt` in TREC's layout.
        protocol: Whose targets the qrels hold.
        data_dir: Where the built-in datasets' files are. The default is `BENCH_DATA`, or else they are downloaded.

    Returns:
        The files that were written.

    Raises:
        InputError: If the dataset lacks the task or the split, or a file cannot be written.
    """
    chosen = Selection.of({"dataset": str(dataset), "task": task, "split": split, "limit": limit, "data_dir": data_dir})
    if Path(output).expanduser().resolve() == Path(dataset).expanduser().resolve():
        raise InputError("That would write over the dataset's own files. Choose another folder.")
    file_task = chosen.file_task
    data, asked = chosen.load()
    items = ({"id": item.id, "title": item.title, "attributes": grouped(item.attributes)} for item in data.catalogue)
    files = {"queries.jsonl": _lines(_query(query) for query, _ in asked), "catalogue.jsonl": _lines(items)}
    files |= {name: _lines(records) for name, records in file_task.export_records(data).items()}
    if qrels:
        if not isinstance(file_task, RankingTask):
            raise InputError(f"{chosen.task} has no qrels. Leave out --qrels.")
        files["qrels.txt"] = file_task.qrels(asked, data, protocol.lower())
    return [write(Path(output, name), text) for name, text in files.items()]


def _query(query: Query) -> dict[str, Any]:
    turns = [{"speaker": turn.speaker, "text": turn.text, "items": turn.items} for turn in query.turns]
    return {"id": query.id, "dialogue": query.dialogue, "speaker": query.speaker, "turns": turns}


def _lines(records: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)
