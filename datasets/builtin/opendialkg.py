"""OpenDialKG (Moon et al. 2019) in iEvaLM's form, split by dialogue. iEvaLM's own files split single turns."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.errors import InputError, require_distinct
from ...core.reading import File
from ..dbpedia import read_graph
from ..filters import expand
from ..ievalm import TurnMaker, TurnRecord
from ..model import SPLITS, Dataset, Dialogue, Item, Turn
from ..text import clean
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
        graph, numbers = read_graph(files["entity2id.json"], files["kg.json"])
        graph = graph._replace(edges=tuple(dict.fromkeys(graph.edges)))
        listed = set(files["item_ids.json"].json(list[int]))
        if strays := listed - numbers.keys():
            raise InputError(f"{files['item_ids.json'].name} lists entity {min(strays)}, which the graph lacks.")
        details = files["id2info.json"].json(dict[int, dict[str, str | list[str]]]).values()
        about = {str(fields.pop("name", "")): fields for fields in details}
        names = {graph.entities[numbers[number]]: numbers[number] for number in sorted(listed)}
        items = {
            name: Item("_".join(name.split()), clean(name), node, expand(about.get(name, {})))
            for name, node in names.items()
        }
        require_distinct((item.id for item in items.values()), "item", "in OpenDialKG's files")
        maker = TurnMaker(items, {name: node for node, name in enumerate(graph.entities)})
        dialogues = [
            Dialogue(str(id), tuple(map(_as_example, maker.turns(records))))
            for id, records in sorted(_records_by_dialogue(files).items())
        ]
        test, others = set_aside(dialogues, _HELD_OUT_DIALOGUES, self.name)
        valid, train = set_aside(others, _HELD_OUT_DIALOGUES, self.name)
        splits = dict(zip(SPLITS, (train, valid, test), strict=True))
        return Dataset(self.name, splits, list(items.values()), graph, notes=(_NOTE,))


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
