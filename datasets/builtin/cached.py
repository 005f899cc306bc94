"""Downloaded datasets. Each is parsed once, and then read from the cache for as long as its files and our code stay.

A user's own dataset is read each time instead, so that the cache has no copy of it.
"""

import marshal
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from ...core.libraries import code_fingerprint
from ...core.reading import File
from ...core.stages import Stage, StageCache
from ..base import DatasetLoader
from ..filters import Filter, FilterKey, FilterSpace, Preferences
from ..model import ContextTurn, Dataset, Dialogue, Graph, Item, Turn, context_turns
from ..overlaps import overlaps
from . import conceptnet
from .downloads import fetch, pinned

_FILE = "dataset.marshal"
"""marshal holds plain values only, so that reading another user's cache runs no code."""


class Downloaded(DatasetLoader):
    name: ClassVar[str]
    """Its table in `sources.toml`."""
    extends: ClassVar[str] = ""
    """Another dataset, whose files it needs too and whose folder it shares."""

    @abstractmethod
    def parse(self, files: Mapping[str, File]) -> Dataset:
        """Make the dataset from its files, by their names."""

    def load(self, data_dir: Path | None) -> Dataset:
        home = self.extends or self.name
        files, notes = fetch(home, pinned(home) | pinned(self.name), data_dir)
        contents = {name: file.sha256 for name, file in files.items()}
        stage = Stage("datasets", 1, {"name": self.name, "files": contents, "code": code_fingerprint()})
        try:
            folder = StageCache().get(stage, lambda to: (to / _FILE).write_bytes(_packed(self.parse(files))))
            packed = (folder / _FILE).read_bytes()
        except OSError:  # reading a dataset needs no cache that can be written to
            packed = _packed(self.parse(files))
        fields, fingerprints = _unpacked(packed)
        dataset = Dataset(**fields, tasks=self.tasks)
        dataset = replace(dataset, notes=notes + dataset.notes, word_graph=conceptnet.reader(data_dir))
        vars(dataset)["fingerprint"], vars(dataset.training)["fingerprint"] = fingerprints  # their cached properties
        return dataset


def _packed(dataset: Dataset) -> bytes:
    def plain(value: object) -> Any:
        return tuple(map(plain, value)) if isinstance(value, tuple | list) else value

    splits = {name: (plain(dialogues), context_turns(dialogues)) for name, dialogues in dataset.splits.items()}
    space = dataset.space.domain, [astuple(key) for key in dataset.space.keys]
    content = plain([dataset.catalogue, dataset.graph, space, dataset.paper_speakers, dataset.notes])
    shared = tuple(f"{dataset.name}: {sentence}" for sentence in overlaps(dataset.splits))
    return marshal.dumps((dataset.name, splits, content, shared, (dataset.fingerprint, dataset.training.fingerprint)))


def _unpacked(packed: bytes) -> tuple[dict[str, Any], tuple[str, str]]:
    """The dataset's fields, and the fingerprints of the whole and of its training data."""
    name, splits, (catalogue, graph, (domain, keys), speakers, notes), shared, fingerprints = marshal.loads(packed)
    fields = {
        "name": name,
        "splits": {
            split: [_dialogue(context.get(dialogue[0], ()), *dialogue) for dialogue in dialogues]
            for split, (dialogues, context) in splits.items()
        },
        "catalogue": [Item(id, title, entity, _filters(attributes)) for id, title, entity, attributes in catalogue],
        "graph": Graph(*graph),
        "space": FilterSpace(domain, tuple(FilterKey(*key) for key in keys)),
    }
    return fields | {"paper_speakers": speakers, "notes": notes + shared, "overlap_notes": shared}, fingerprints


def _dialogue(context: Iterable[int], id: str, packed_turns: Iterable[Any], preferences: Any) -> Dialogue:
    """`context` has the numbers of its `ContextTurn`s."""
    if preferences:
        filters, states = preferences
        preferences = Preferences(_filters(filters), states and tuple(map(_filters, states)))
    turns: list[Turn] = list(map(partial(tuple.__new__, Turn), packed_turns))
    for place in context:
        turns[place] = ContextTurn(*turns[place])
    return Dialogue(id, tuple(turns), preferences)


def _filters(pairs: Iterable[Any]) -> tuple[Filter, ...]:
    return tuple(map(Filter._make, pairs))
