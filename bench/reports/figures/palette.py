"""Gives each system one colour and one marker, for all the figures of a folder of runs."""

from collections.abc import Iterable
from typing import NamedTuple

from ...analysis.names import Names
from ...analysis.results import Table

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),  # Okabe and Ito's, safe for colour blindness
    *("#332288", "#882255", "#999933", "#44aa99", "#8c510a", "#aa4499", "#ee8866", "#225522", "#bbcc33", "#000000"),
)
_MARKERS = "os^DvPX<>"


class Look(NamedTuple):
    colour: str
    marker: str
    dashed: bool = False


_GREYS = (Look("#666666", "x"), Look("#aaaaaa", "+"), Look("#444444", "1"), Look("#888888", "2"))


class Palette:
    def __init__(self, tables: Iterable[Table], names: Names) -> None:
        """Systems get their colours in the order in which they were first run, so a new one changes none."""
        self._looks: dict[str, Look] = {}
        self._coloured = self._grey = 0
        entries = (entry for table in tables for entry in table.entries)
        for entry in sorted(entries, key=lambda entry: min(run.record.started for run in entry.runs)):
            self.look(names.system(entry), trivial=entry.trivial)

    def look(self, name: str, *, trivial: bool = False) -> Look:
        """The trivial baselines are grey."""
        if name not in self._looks:
            if trivial:
                self._looks[name] = _GREYS[self._grey % len(_GREYS)]
                self._grey += 1
            else:
                number = self._coloured
                self._looks[name] = Look(_COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)])
                self._coloured += 1
        return self._looks[name]
