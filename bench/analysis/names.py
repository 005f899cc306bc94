"""Display names: `DCRS w/o SAI` for `dcrs-no-sai`, and `Hybrid (no encoder)` for `hybrid [encoder=None]`."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from ...metrics import Metric
from ..config.labels import label_of
from ..config.tune_options import TUNED
from ..store.record import Record
from .results import SystemScores, Table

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

    def system(self, entry: SystemScores, without: str = "") -> str:
        """`without` is a setting to leave out, for a curve along which it varies."""
        if without not in entry.record.changes:
            return entry.label
        return label_of(entry.record.name, _changes(entry.record, without)) + _distinction(entry)

    def bare_system(self, name: str) -> str:
        """A system, whatever its settings and labels."""
        return name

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
    """The names that a paper has. Two labels never get the same one, unless `renamed` says so."""

    def __init__(self, tables: Iterable[Table] = (), renamed: Mapping[str, str] | None = None) -> None:
        """`renamed` is a layout's, by label or name in lower case."""
        self._renamed = renamed or {}
        entries = {entry.label: entry for table in tables for entry in table.entries}
        self._uses = Counter(display_name(entry, self._renamed) for entry in entries.values())

    def system(self, entry: SystemScores, without: str = "") -> str:
        label, name = super().system(entry, without), display_name(entry, self._renamed, without)
        return self._renamed.get(label.casefold(), label if self._uses[name] > 1 else name)

    def bare_system(self, name: str) -> str:
        return self._renamed.get(name.casefold()) or built_in("systems").get(name, Known(name)).name

    def dataset(self, name: str) -> str:
        return self._renamed.get(name.casefold()) or built_in("datasets").get(name, Known(name)).name

    def metric(self, metric: Metric) -> str:
        return self._renamed.get(metric.name) or self._renamed.get(metric.heading.casefold()) or metric.heading

    def data(self, table: Table) -> str:
        record = table.record
        parts = [
            "validation" if record.split == "valid" else "",
            f"sample of {record.limit:,}" if record.limit else "",
            _MODEL_OWNER.sub("", record.setup or ""),
            "every turn" if record.every_turn else "",
        ]
        details = ", ".join(filter(None, parts))
        return f"{self.dataset(record.dataset)} ({details})" if details else self.dataset(record.dataset)

    def title(self, table: Table) -> str:
        return f"{table.task.title} on {self.data(table)}, {table.protocol} protocol"


def display_name(entry: SystemScores | Record, renamed: Mapping[str, str] | None = None, without: str = "") -> str:
    """A label that the user gave stays as it is, but for the settings of a sweep."""
    record, distinction = (entry, "") if isinstance(entry, Record) else (entry.record, _distinction(entry))
    name = record.name
    if renamed and name.casefold() in renamed:
        name = renamed[name.casefold()]
    elif name == record.system + TUNED:
        name = f"{DisplayNames(renamed=renamed).bare_system(record.system)} (tuned)"
    elif name == record.system and name in built_in("systems"):
        name = built_in("systems")[name].name
    settings = ", ".join(_setting(key, value) for key, value in _changes(record, without).items())
    return f"{name} ({settings}){distinction}" if settings else name + distinction


def is_variant(entry: SystemScores, base: SystemScores) -> bool:
    """Whether it is the base's system with other settings, or is named as `dcrs-no-sai` is after `dcrs`."""
    system, of_base = entry.record.system, base.record.system
    return entry is not base and (system == of_base or system.startswith(f"{of_base}-"))


def _changes(record: Record, without: str) -> dict[str, str]:
    return {key: value for key, value in record.changes.items() if key != without}


def _distinction(entry: SystemScores) -> str:
    """What its table has added to the label to tell it from an equal one, such as ` (paper)`."""
    return entry.label.removeprefix(entry.record.label)


def _setting(key: str, value: str) -> str:
    words = re.sub(r"[._]", " ", key)
    if value in ("None", "False"):
        return f"no {words}"
    return f"with {words}" if value == "True" else f"{words} = {_MODEL_OWNER.sub('', value)}"
