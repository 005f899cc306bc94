"""`export`: a split's queries without their labels, and what else an outside system needs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...datasets import Dataset, InputError, Query
from ...datasets.errors import unknown
from ...datasets.filters import grouped
from ...metrics import recommend
from ...metrics.names import PROTOCOLS
from ..options import write
from ..tasks import Question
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
    """Write queries.jsonl and catalogue.jsonl to the folder `output`, and filters.jsonl or qrels.txt if they apply."""
    chosen = Selection.of(Selection.among(locals()) | {"dataset": str(dataset)})
    if qrels and chosen.task != "recommend":
        raise InputError("Only recommend has qrels. Leave out --qrels.")
    if Path(output).expanduser().resolve() == Path(dataset).expanduser().resolve():
        raise InputError("That would write over the dataset's own files. Choose another folder.")
    data, asked = chosen.load()
    items = ({"id": item.id, "title": item.title, "attributes": grouped(item.attributes)} for item in data.catalogue)
    files = {"queries.jsonl": _lines(_query(query) for query, _ in asked), "catalogue.jsonl": _lines(items)}
    if chosen.task == "extract":
        keys = ({"key": name, "values": values, "meaning": meaning} for name, values, meaning in data.space.keys)
        files["filters.jsonl"] = _lines(key | {"domain": data.space.domain} for key in keys)
    if qrels:
        files["qrels.txt"] = "".join(_qrels(asked, data, protocol.lower()))
    return [write(Path(output, name), text) for name, text in files.items()]


def _query(query: Query) -> dict[str, Any]:
    turns = [{"speaker": turn.speaker, "text": turn.text, "items": turn.items} for turn in query.turns]
    return {"id": query.id, "dialogue": query.dialogue, "speaker": query.speaker, "turns": turns}


def _qrels(asked: Sequence[Question], data: Dataset, protocol: str) -> Iterator[str]:
    for name in PROTOCOLS["recommend"]:
        if name == protocol:
            for query, label in asked:
                targets = recommend.scored_targets(recommend.Label(**label), name, data.paper_speakers)
                yield from (f"{trec_word(query.id)} 0 {trec_word(target)} 1\n" for target in targets)
            return
    raise unknown("protocol", protocol, PROTOCOLS["recommend"])


def trec_word(id: str) -> str:
    """TREC's files are split at white space."""
    return "".join(quote(character) if character.isspace() else character for character in id)


def _lines(records: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)
