"""ReDial (Li et al. 2018), with the DBpedia subgraph that VRICR and DCRS use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from ...core.errors import InputError, require_distinct
from ...core.reading import File
from ..dbpedia import read_graph
from ..files.csv_tables import read_columns
from ..filters import Filter, expand
from ..linking import Linker
from ..model import MASK, Dataset, Dialogue, Graph, Item, Speaker, Turn
from ..text import clean
from .cached import Downloaded

_VALID_DIALOGUES = 1000
_MENTION = re.compile(r"(@\d+)")


@dataclass
class _Message:
    text: str
    senderWorkerId: int


@dataclass
class _Record:
    conversationId: str | int
    initiatorWorkerId: int
    messages: list[_Message]


@dataclass
class _About:
    genre: list[str] | None = None
    director: list[str] | None = None
    writer: list[str] | None = None
    star: list[str] | None = None
    plot: str | None = None

    def attributes(self) -> tuple[Filter, ...]:
        listed = expand({key: values for key, values in vars(self).items() if isinstance(values, list)})
        return (*listed, Filter("plot", clean(self.plot))) if self.plot else listed


class ReDial(Downloaded):
    name = "redial"
    tasks = ("recommend", "respond")

    def parse(self, files: Mapping[str, File]) -> Dataset:
        graph, _ = read_graph(files["entity2id.json"], files["dbpedia_subkg.json"])
        catalogue = _catalogue(
            files["movies_with_mentions.csv"], files["id2entity.jsonl"], files["id2info.json"], graph
        )
        linker = Linker(graph, {item.entity for item in catalogue})
        mentions = {f"@{item.id}": item for item in catalogue}
        train, test = (
            [_dialogue(record, mentions, linker) for record in files[name].json_lines(_Record)]
            for name in ("train_data.jsonl", "test_data.jsonl")
        )
        if len(train) <= _VALID_DIALOGUES:
            raise InputError(
                f"{files['train_data.jsonl'].name} has {len(train)} dialogues, too few to set the last "
                f"{_VALID_DIALOGUES} aside for validation. Is the file complete?"
            )
        require_distinct((dialogue.id for dialogue in train + test), "dialogue", "in ReDial's files")
        return Dataset(
            self.name,
            {"train": train[:-_VALID_DIALOGUES], "valid": train[-_VALID_DIALOGUES:], "test": test},
            catalogue,
            graph,
            paper_speakers=("seeker", "recommender"),
        )


def _catalogue(movies: File, links: File, metadata: File, graph: Graph) -> list[Item]:
    """Titles come from the CSV, since the dialogues' own can be null or missing."""
    addresses, details = links.json(dict[str, str | None]), metadata.json(dict[str, _About])
    nodes = {name: node for node, name in enumerate(graph.entities)}
    catalogue = []
    for movie, title in read_columns(movies, "movieId", "movieName"):
        name = addresses.get(movie) or movie  # a film that DBpedia lacks is a node named by its id
        if name not in nodes:
            raise InputError(f"{movies.name} lists movie '{movie}', which the graph and {links.name} lack.")
        catalogue.append(Item(movie, clean(title), nodes[name], details.get(movie, _About()).attributes()))
    require_distinct((item.id for item in catalogue), "movie", f"in {movies.name}")
    return catalogue


def _dialogue(record: _Record, mentions: Mapping[str, Item], linker: Linker) -> Dialogue:
    def speaker(message: _Message) -> Speaker:
        return "seeker" if message.senderWorkerId == record.initiatorWorkerId else "recommender"

    turns = (
        _turn(who, " ".join(message.text for message in messages), mentions, linker)
        for who, messages in groupby(record.messages, speaker)
    )
    return Dialogue(str(record.conversationId), tuple(turns))


def _turn(speaker: Speaker, raw: str, mentions: Mapping[str, Item], linker: Linker) -> Turn:
    text, masked, items, entities = [], [], [], []
    for piece in _MENTION.split(clean(raw)):
        item = mentions.get(piece)
        text.append(item.title if item else piece)
        masked.append(MASK if item else piece)
        if item:
            items.append(item.id)
            entities.append(item.entity)
        else:
            entities.extend(linker.link(piece))
    return Turn(speaker, "".join(text), "".join(masked), tuple(items), tuple(entities))
