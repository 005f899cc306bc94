"""Display names: `DCRS w/o SAI` for `dcrs-no-sai`, and `Hybrid (no encoder)` for `hybrid [encoder=None]`."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from ...metrics import Metric
from ..store.record import Record
from .results import SystemScores, Table

_SETTINGS = re.compile(r"\[([\w.]+=.*)\]")
_MODEL_OWNER = re.compile(r"(?<![\w./~:-])(?:hf:)?[\w-][\w.-]*/(?=[\w.-]+(?![\w./-]))")
"""The part of `hf:owner/model` that a table can do without."""


class Known(NamedTuple):
    name: str
    cite: Sequence[str] = ()


@cache
def built_in(kind: Literal["systems", "datasets", "others"]) -> dict[str, Known]:
    table = tomllib.loads((files(__package__) / "names.toml").read_text(encoding="utf-8"))
    return {name: Known(**entry) for name, entry in table[kind].items()}


class Names:
    """The names that are typed in commands, as the terminal's tables have them."""

    def system(self, entry: SystemScores) -> str:
        return entry.label

    def dataset(self, name: str) -> str:
        return name

    def metric(self, metric: Metric) -> str:
        return metric.heading

    def data(self, table: Table) -> str:
        """The dataset, with its split, its sample and any simulator."""
        return table.data

    def title(self, table: Table) -> str:
        return table.title


class DisplayNames(Names):
    """The names that a paper has. Two labels never get the same one, unless `own` says so."""

    def __init__(self, tables: Iterable[Table] = (), own: Mapping[str, str] | None = None) -> None:
        """`own` is a layout's, by label or name in lower case."""
        self._own = own or {}
        entries = {entry.label: entry for table in tables for entry in table.entries}
        self._uses = Counter(display_name(entry, self._own) for entry in entries.values())

    def system(self, entry: SystemScores) -> str:
        if entry.label.casefold() in self._own:
            return self._own[entry.label.casefold()]
        name = display_name(entry, self._own)
        return entry.label if self._uses[name] > 1 else name

    def dataset(self, name: str) -> str:
        return self._own.get(name.casefold()) or built_in("datasets").get(name, Known(name)).name

    def metric(self, metric: Metric) -> str:
        return self._own.get(metric.name) or self._own.get(metric.heading.casefold()) or metric.heading

    def data(self, table: Table) -> str:
        about = table.about
        parts = [
            "validation" if about.split == "valid" else "",
            f"sample of {about.limit:,}" if about.limit else "",
            _MODEL_OWNER.sub("", about.setup or ""),
        ]
        details = ", ".join(filter(None, parts))
        return f"{self.dataset(about.dataset)} ({details})" if details else self.dataset(about.dataset)

    def title(self, table: Table) -> str:
        return f"{table.task.title} on {self.data(table)}, {table.protocol} protocol"


def display_name(entry: SystemScores | Record, own: Mapping[str, str] | None = None) -> str:
    """A label that the user gave stays as it is, but for the settings of a sweep."""
    system = entry.system if isinstance(entry, Record) else entry.record.system
    name, rest = re.findall(r"(.*?)((?: \[| \().*|$)", entry.label, re.DOTALL)[0]
    if own and name.casefold() in own:
        name = own[name.casefold()]
    elif name == system and name in built_in("systems"):
        name = built_in("systems")[name].name
    return str(name + _SETTINGS.sub(lambda match: f"({_settings(match[1])})", rest))


def is_variant(entry: SystemScores, base: SystemScores) -> bool:
    """Whether it is the base's system with other settings, or is named as `dcrs-no-sai` is after `dcrs`."""
    system, of_base = entry.record.system, base.record.system
    return entry is not base and (system == of_base or system.startswith(f"{of_base}-"))


def _settings(text: str) -> str:
    return ", ".join(_setting(*part.split("=", 1)) for part in re.split(r", (?=[\w.]+=)", text))


def _setting(key: str, value: str) -> str:
    words = re.sub(r"[._]", " ", key)
    if value in ("None", "False"):
        return f"no {words}"
    return f"with {words}" if value == "True" else f"{words} = {_MODEL_OWNER.sub('', value)}"
