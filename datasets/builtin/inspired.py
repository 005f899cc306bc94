"""INSPIRED (Hayati et al. 2020), in the entity-linked form that UniCRS published."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from ...core.errors import InputError
from ...core.reading import File
from ..dbpedia import item_nodes, label, read_graph
from ..model import Dataset, Dialogue, Item, Split, Turn
from ..text import clean
from ..titles.masks import mask_titles
from .cached import Downloaded


@dataclass
class _Record:
    text: str
    role: Literal["SEEKER", "RECOMMENDER"]
    entity_link: list[str]
    movie_link: list[str]
    movie_name: list[str]


class Inspired(Downloaded):
    name = "inspired"
    tasks = ("recommend", "respond")

    def parse(self, files: Mapping[str, File]) -> Dataset:
        graph, numbers = read_graph(files["entity2id.json"], files["dbpedia_subkg.json"])
        catalogue = [
            Item(graph.entities[node], label(graph.entities[node]), node)
            for node in item_nodes(files["item_ids.json"], numbers)
        ]
        nodes = {name: node for node, name in enumerate(graph.entities)}
        items = {item.id for item in catalogue}
        splits = {
            split: _dialogues(files[f"{split}_data_dbpedia.jsonl"], split, nodes, items) for split in get_args(Split)
        }
        return Dataset(self.name, splits, catalogue, graph)


def _dialogues(file: File, split: Split, nodes: Mapping[str, int], items: Collection[str]) -> list[Dialogue]:
    dialogues = []
    for number, records in enumerate(file.json_lines(list[_Record])):
        strays = [link for record in records for link in record.movie_link if link not in items]
        strays += [link for record in records for link in record.entity_link if link not in nodes]
        if strays:
            raise InputError(f"{file.name}, dialogue {number + 1}: {strays[0]} is not a known item or entity.")
        dialogues.append(Dialogue(f"{split}-{number}", tuple(_turn(record, nodes) for record in records)))
    return dialogues


def _turn(record: _Record, nodes: Mapping[str, int]) -> Turn:
    return Turn(
        "seeker" if record.role == "SEEKER" else "recommender",
        clean(record.text),
        clean(mask_titles(record.text, record.movie_name)),
        tuple(record.movie_link),
        tuple(nodes[link] for link in record.entity_link + record.movie_link),
    )
