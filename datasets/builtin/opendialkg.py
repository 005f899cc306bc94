"""OpenDialKG (Moon et al. 2019) in iEvaLM's form, split by dialogue. iEvaLM's own files split single turns."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.reading import File
from ..ievalm import TurnMaker, TurnRecord, read_items
from ..model import SPLITS, Dataset, Dialogue, Turn
from .cached import Downloaded
from .common import set_aside

_HELD_OUT_DIALOGUES = 776
"""15% of the dialogues, for the test split and again for validation."""
_NOTE = (
    "opendialkg is split by dialogue. Its scores are not comparable with those on iEvaLM's split, which has turns of "
    "one dialogue in both training and test."
)


@dataclass
class _Record:
    dialog_id: int
    context: list[str]
    entity: list[str]
    rec: list[str]
    resp: str


class OpenDialKG(Downloaded):
    name = "opendialkg"
    tasks = ("recommend", "respond")

    def parse(self, files: Mapping[str, File]) -> Dataset:
        catalogue, graph = read_items(files)
        items = {graph.entities[item.entity]: item for item in catalogue}
        maker = TurnMaker(items, {name: node for node, name in enumerate(graph.entities)})
        dialogues = [
            Dialogue(str(id), tuple(map(_as_example, maker.turns(records))))
            for id, records in sorted(_records_by_dialogue(files).items())
        ]
        test, others = set_aside(dialogues, _HELD_OUT_DIALOGUES, self.name)
        valid, train = set_aside(others, _HELD_OUT_DIALOGUES, self.name)
        splits = dict(zip(SPLITS, (train, valid, test), strict=True))
        return Dataset(self.name, splits, catalogue, graph, notes=(_NOTE,))


def _records_by_dialogue(files: Mapping[str, File]) -> dict[int, list[TurnRecord]]:
    by_dialogue: dict[int, list[TurnRecord]] = {}
    for file in (files[f"{split}_data_processed.jsonl"] for split in SPLITS):
        for number, record in enumerate(file.json_lines(_Record), start=1):
            placed = TurnRecord(f"{file.name}, record {number}", record.context, record.entity, record.rec, record.resp)
            by_dialogue.setdefault(record.dialog_id, []).append(placed)
    return by_dialogue


def _as_example(turn: Turn) -> Turn:
    """Only a record's turn has targets. A turn without items has none anyway, so `respond` may ask for it."""
    return turn if turn.items else Turn(*turn)
