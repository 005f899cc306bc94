"""The files in a dataset's folder `labels`: one of people's labels, and one of each extractor's answers."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.reading import File
from ..files.fields import Fields, Filters, Position, Text
from ..files.user_file import UserFile
from ..labels import Origin

LABELS_FOLDER = "labels"
_PERSON, _MODEL, _ENDING = "person", "model-", ".jsonl"


class StoredLabel(Fields):
    """A line of such a file. `dialogue` and `turn` are there for people who read it."""

    key: Text
    dialogue: Text = ""
    turn: Position = None
    filters: Filters
    note: Text = ""


class LabelFile(NamedTuple):
    path: Path
    origin: Origin
    extractor: str = ""

    @classmethod
    def of_people(cls, dataset: Path) -> "LabelFile":
        return cls(dataset / LABELS_FOLDER / f"{_PERSON}{_ENDING}", "person")

    @classmethod
    def of_extractor(cls, dataset: Path, name: str) -> "LabelFile":
        extractor = re.sub(r"[^\w.=-]+", "-", name).strip("-")
        return cls(dataset / LABELS_FOLDER / f"{_MODEL}{extractor}{_ENDING}", "model", extractor)

    @classmethod
    def all_in(cls, dataset: Path) -> list["LabelFile"]:
        paths = sorted((dataset / LABELS_FOLDER).glob(f"{_MODEL}*{_ENDING}"))
        of_extractors = [cls(path, "model", path.stem.removeprefix(_MODEL)) for path in paths]
        return [file for file in (cls.of_people(dataset), *of_extractors) if file.path.is_file()]

    def read(self) -> Iterator[tuple[str, StoredLabel]]:
        """Each line's place and label. Of two lines for one turn, the later counts."""
        if self.path.is_file():
            for where, record in UserFile(self.path, "jsonl").records():
                yield where, StoredLabel.of(where, record)

    def with_added(self, labels: Iterable[StoredLabel]) -> str:
        """The file's text with further lines. No line is ever taken out, so a corrected label can be looked up."""
        earlier = [line.strip() for line in File.read(self.path).lines()] if self.path.is_file() else []
        fields = (label.model_dump(exclude={"rest", "written"}, exclude_defaults=True) for label in labels)
        return "".join(f"{line}\n" for line in [*earlier, *map(json.dumps, fields)])
