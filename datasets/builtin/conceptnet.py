"""A cut of ConceptNet (Speer et al. 2017): the word graph of every dataset but the demo."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from ...core.errors import InputError
from ..model import WordGraph


def reader(data_dir: Path | None) -> Callable[[], WordGraph]:
    """The file is kept with ReDial's, for which it was cut."""

    @cache
    def read() -> WordGraph:
        from .downloads import fetch, pinned

        files, notes = fetch("redial", pinned("conceptnet"), data_dir)
        (file,) = files.values()
        edges = []
        for number, line in enumerate(file.lines(), start=1):
            match line.lower().split():
                case [_, one, other]:
                    edges.append((one, other))
                case [_, *_]:
                    raise InputError(f"{file.name}, line {number}: expected a relation and two words.")
        return WordGraph(tuple(edges), notes)

    return read
