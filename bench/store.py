"""Run folders. Each holds all that is needed to score it, so it can be moved or scored anew."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import FileLock
from pydantic import BaseModel

from ..datasets import Dataset, InputError, examples
from ..datasets.digest import digest
from ..datasets.examples import target_counts
from ..datasets.reading import File
from ..datasets.writing import replace_file, writing_to
from .record import FORMAT_VERSION, Profile, Record
from .tasks import Line, Question, Stored

T = TypeVar("T")

_RECORD, _PROFILE = "run.json", "profile.json"
_LABELS, _CATALOGUE, _PREDICTIONS = "labels.jsonl", "catalogue.jsonl", "predictions.jsonl"
_DIALOGUES, _DEMONSTRATIONS = "dialogues.jsonl", "demonstrations.jsonl"


class NewerFormat(InputError):
    """A file from a later crsbench."""


class _Versioned(BaseModel):
    format_version: int


def versioned(file: File, shape: type[T], newest: int = FORMAT_VERSION) -> T:
    """The version is read first, since a newer file need not have today's shape."""
    found = file.json(_Versioned).format_version
    if found > newest:
        raise NewerFormat(
            f"{file.name} has format version {found}, and this crsbench reads up to {newest}. Upgrade it."
        )
    return file.json(shape)


def make_folder(out: Path) -> Path:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}. Change --out.") from error
    return out


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, record: Record, out: Path) -> "RunFolder":
        name = re.sub(r"[^\w.-]+", "_", f"{record.system[:40]}-seed{record.seed}-{record.id}").lstrip(".")
        return cls(out / record.dataset / record.task / name)

    @classmethod
    def under(cls, folder: Path) -> list["RunFolder"]:
        return [cls(path.parent) for path in sorted(folder.expanduser().rglob(_RECORD))]

    def lock(self) -> FileLock:
        self.path.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path / ".lock")

    def record(self) -> Record:
        return versioned(self._read(_RECORD), Record)

    def sound_record(self) -> Record | None:
        """None for one that is missing or damaged. A newer one is still refused."""
        try:
            return self.record()
        except NewerFormat:
            raise
        except InputError:
            return None

    def sound_run(self, record: Record) -> Stored | None:
        """None for one that cannot be scored."""
        try:
            return self.stored(record)
        except InputError:
            return None

    def profile(self) -> Profile | None:
        return versioned(self._read(_PROFILE), Profile) if (self.path / _PROFILE).exists() else None

    def save(self, content: Record | Profile) -> None:
        self._replace(_RECORD if isinstance(content, Record) else _PROFILE, content.model_dump_json(indent=2) + "\n")

    def begin(self, record: Record) -> None:
        self.save(record)
        (self.path / _PROFILE).unlink(missing_ok=True)

    def keep_examples(self, questions: Sequence[Question], dataset: Dataset) -> None:
        """Store the labels, the catalogue and the contexts. Doing it again repairs those files."""
        self._replace(_LABELS, _lines(question.label for question in questions))
        counts = target_counts(dataset.splits["train"])
        items = ({"id": id, "title": title, "training_targets": counts[id]} for id, title, *_ in dataset.catalogue)
        self._replace(_CATALOGUE, _lines(items))
        longest = {query.dialogue: query.turns for query, _ in questions}
        said = ({"id": id, "turns": [[turn.speaker, turn.text] for turn in turns]} for id, turns in longest.items())
        self._replace(_DIALOGUES, _lines(said))

    def keep_demonstrations(self, predictions: Iterable[Line], dataset: Dataset) -> None:
        """Store the training turns that predictions name under `demonstrations`, for reports to show."""
        named = {id for line in predictions for id in demonstration_ids(line)}
        turns = (example for example in examples(dataset.splits["train"] if named else ()) if example.query.id in named)
        shown = ({"id": query.id, "after": query.turns[-1].text, "text": answer.text} for query, answer in turns)
        self._replace(_DEMONSTRATIONS, _lines(shown))

    def stored(self, record: Record) -> Stored:
        labels, lines = self._json_lines(_LABELS), self.predictions()
        if len(labels) != record.examples or [line.get("id") for line in lines] != [line.get("id") for line in labels]:
            counts = f"{len(lines)} predictions and {len(labels)} labels"
            raise self.damaged(f"it has {counts}, which do not match its {record.examples} examples")
        catalogue = self._json_lines(_CATALOGUE)
        if record.items not in (None, len(catalogue)):
            raise self.damaged(f"its catalogue has {len(catalogue):,} of {record.items:,} items")
        return Stored(record, labels, lines, catalogue)

    def dialogues(self) -> dict[str, list[list[str]]]:
        """The [speaker, text] of each turn that some query holds."""
        dialogues = {line["id"]: line["turns"] for line in self._json_lines(_DIALOGUES)}
        if not all(label["dialogue"] in dialogues for label in self._json_lines(_LABELS)):
            raise self.damaged(f"{_DIALOGUES} lacks some dialogues")
        return dialogues

    def demonstrations(self) -> dict[str, Line]:
        return {line["id"]: line for line in self._json_lines(_DEMONSTRATIONS)}

    def damaged(self, how: str) -> InputError:
        return InputError(f"{self.path} is damaged: {how}. Run it again to repair it, or delete the folder.")

    def contents(self) -> str:
        """A fingerprint of the files that scores are computed from."""
        return digest([hashlib.sha256(self._read(n).content).hexdigest() for n in (_LABELS, _CATALOGUE, _PREDICTIONS)])

    def resume(self, ids: Sequence[str], batch: int) -> int:
        """Keep the whole batches of stored predictions that follow `ids`, and return how many lines that is."""
        path = self.path / _PREDICTIONS
        path.touch()
        ends = [0]
        with path.open("rb") as file:
            for line, id in zip(file, ids, strict=False):
                if not _answers(line, id):
                    break
                ends.append(ends[-1] + len(line))
        found = len(ends) - 1
        kept = found if found == len(ids) else found - found % batch
        os.truncate(path, ends[kept])
        return kept

    def predictions(self) -> list[Line]:
        return self._json_lines(_PREDICTIONS)

    def append(self, predictions: Iterable[Line]) -> None:
        path = self.path / _PREDICTIONS
        with writing_to(path), path.open("ab") as file:
            file.write(_lines(predictions).encode())

    def _json_lines(self, name: str) -> list[Line]:
        file = self._read(name)
        try:
            return list(file.json_lines(Line)) if name == _PREDICTIONS else _shared_lines(file.content)
        except InputError:
            return list(file.json_lines(Line))  # again, for an error that names the file

    def _read(self, name: str) -> File:
        path = self.path / name
        if not path.exists():
            raise InputError(f"{path} is missing. Run it again to repair it, or delete its folder.")
        return File.read(path)

    def _replace(self, name: str, text: str) -> None:
        path, content = self.path / name, text.encode()
        if not path.is_file() or path.read_bytes() != content:
            replace_file(path, content)


class Run(NamedTuple):
    folder: RunFolder
    record: Record


@lru_cache(maxsize=4)
def _shared_lines(content: bytes) -> list[Line]:
    """The runs of one table have the same labels and catalogue."""
    return list(File("", content).json_lines(Line))


def demonstration_ids(prediction: Line) -> list[str]:
    named = prediction["details"].get("demonstrations")
    return [id for id in named if isinstance(id, str)] if isinstance(named, list) else []


def context_of(label: Line, dialogues: dict[str, list[list[str]]]) -> list[list[str]]:
    """The turns that an example's query held."""
    turns = dialogues[label["dialogue"]]
    return turns if label["id"] == label["dialogue"] else turns[: int(label["id"].rpartition(":")[2])]


def _lines(values: Iterable[Line]) -> str:
    return "".join(json.dumps(value) + "\n" for value in values)


def _answers(line: bytes, id: str) -> bool:
    try:
        return line.endswith(b"\n") and json.loads(line)["id"] == id
    except (ValueError, KeyError, TypeError):
        return False
