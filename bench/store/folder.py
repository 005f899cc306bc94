"""Run folders. Each holds all that is needed to score it, so it can be moved or scored anew."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from ...core.characters import whole_characters
from ...core.digest import digest
from ...core.reading import File
from ...core.versioned import NewerFormat, read_versioned
from ...core.writing import replace_file, writing_to
from ...datasets import Dataset, InputError, examples
from ..tasks.base import Line, Question, StoredRun
from .catalogue import catalogue_lines
from .judgements import FORMAT_VERSION as JUDGEMENTS_VERSION
from .judgements import Judgement, JudgementsFile
from .migrations.runs import split_label, upgrade_record, upgraded_judgement, upgraded_labels
from .record import FORMAT_VERSION, Profile, Record

SEARCHES = ".searches"
"""In a folder of runs: where `bench tune` keeps its searches, and their trials' runs."""
EARLIER = "earlier-runs"
"""The folder of the runs of live systems that later runs have replaced."""
_LINES = TypeAdapter(list[Line])
_RECORD, _PROFILE = "run.json", "profile.json"
_JUDGEMENTS = "judgements.json"
_LABELS, _CATALOGUE, _PREDICTIONS = "labels.jsonl", "catalogue.jsonl", "predictions.jsonl"
_DIALOGUES, _DEMONSTRATIONS = "dialogues.jsonl", "demonstrations.jsonl"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, record: Record, out: Path) -> "RunFolder":
        name = re.sub(r"[^\w.-]+", "_", f"{record.system[:40]}-seed{record.seed}-{record.id}").lstrip(".")
        return cls(out / record.dataset / record.task / name)

    @classmethod
    def under(cls, folder: Path, *, trials: bool = False) -> list["RunFolder"]:
        """At any depth, but for those that were set aside. The trials of searches are among them only with `trials`."""
        folder = folder.expanduser()
        paths = sorted(folder.rglob(_RECORD))
        left_out = {EARLIER} if trials else {EARLIER, SEARCHES}
        return [cls(path.parent) for path in paths if left_out.isdisjoint(path.relative_to(folder).parts)]

    def lock(self) -> FileLock:
        self.path.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path / ".lock")

    def is_locked(self) -> bool:
        try:
            with self.lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def record(self) -> Record:
        file = self._read(_RECORD)
        record = read_versioned(file, Record, FORMAT_VERSION)
        if record.format_version < FORMAT_VERSION:
            upgrade_record(record, file)
        if not record.name:
            record.name, record.changes = split_label(record.label)
        return record

    def readable_record(self) -> Record | None:
        """The record, or None if it is missing or damaged. One from a later release is still refused."""
        try:
            return self.record()
        except NewerFormat:
            raise
        except InputError:
            return None

    def readable_run(self, record: Record) -> StoredRun | None:
        """The stored run, or None if it cannot be scored."""
        try:
            return self.stored(record)
        except InputError:
            return None

    def profile(self) -> Profile | None:
        if not (self.path / _PROFILE).exists():
            return None
        return read_versioned(self._read(_PROFILE), Profile, FORMAT_VERSION)

    @cached_property
    def judgements(self) -> dict[str, Judgement]:
        """By the names of their metrics. Those of predictions that have since changed are left out."""
        if not (self.path / _JUDGEMENTS).exists():
            return {}
        stored = read_versioned(self._read(_JUDGEMENTS), JudgementsFile, JUDGEMENTS_VERSION).metrics
        current = self.predictions_fingerprint()
        return {name: upgraded_judgement(each) for name, each in stored.items() if each.predictions == current}

    def keep_judgement(self, name: str, judgement: Judgement) -> None:
        """It takes the place of an earlier one of that name."""
        with self.lock():
            self.judgements = RunFolder(self.path).judgements | {name: judgement}
            self._replace(_JUDGEMENTS, JudgementsFile(metrics=self.judgements).model_dump_json(indent=1) + "\n")

    def predictions_fingerprint(self) -> str:
        return hashlib.blake2b(self._read(_PREDICTIONS).content, digest_size=8).hexdigest()

    def was_edited(self, record: Record) -> bool:
        """Whether the predictions can be scored, but are not those that the system gave."""
        if not record.predictions or not (self.path / _PREDICTIONS).exists():
            return False
        return record.predictions != self.predictions_fingerprint() and self.readable_run(record) is not None

    def save(self, content: Record | Profile) -> None:
        self._replace(_RECORD if isinstance(content, Record) else _PROFILE, content.model_dump_json(indent=2) + "\n")

    def begin(self, record: Record) -> None:
        self.save(record)
        (self.path / _PROFILE).unlink(missing_ok=True)

    def keep_examples(self, questions: Sequence[Question], dataset: Dataset) -> None:
        """Store the labels, the catalogue and the contexts. Doing it again repairs those files."""
        self._replace(_LABELS, _lines(question.label for question in questions))
        self._replace(_CATALOGUE, _catalogue_text(dataset))
        longest = {query.dialogue: query.turns for query, _ in questions}
        lines = ({"id": id, "turns": [[turn.speaker, turn.text] for turn in turns]} for id, turns in longest.items())
        self._replace(_DIALOGUES, _lines(lines))

    def keep_demonstrations(self, predictions: Iterable[Line], dataset: Dataset) -> None:
        """Store the training turns that predictions name under `demonstrations`, for reports to show."""
        named = {id for line in predictions for id in demonstration_ids(line)}
        training = examples(dataset.splits["train"]) if named else []
        turns = (example for example in training if example.query.id in named)
        shown = ({"id": query.id, "after": query.turns[-1].text, "text": answer.text} for query, answer in turns)
        self._replace(_DEMONSTRATIONS, _lines(shown))

    def stored(self, record: Record) -> StoredRun:
        """What the run is scored from. Raises `InputError` if its files do not agree."""
        labels, lines = self._json_lines(_LABELS), self.predictions()
        if len(labels) != record.examples or [line.get("id") for line in lines] != [line.get("id") for line in labels]:
            counts = f"{len(lines)} predictions and {len(labels)} labels"
            raise self.damaged(f"it has {counts}, which do not match its {record.examples} examples")
        catalogue = self._json_lines(_CATALOGUE)
        if record.items not in (None, len(catalogue)):
            raise self.damaged(f"its catalogue has {len(catalogue):,} of {record.items:,} items")
        return StoredRun(
            upgraded_labels(labels, record.dataset),
            lines,
            catalogue,
            record.paper_speakers,
            record.recommender_only,
            record.depth,
            record.setup_signature,
            record.setup_rules,
            record.every_turn,
        )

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
        return digest([hashlib.blake2b(self._read(n).content).hexdigest() for n in (_LABELS, _CATALOGUE, _PREDICTIONS)])

    def resume(self, batches: Sequence[Sequence[str]]) -> int:
        """Keep the predictions for the first batches of ids that are whole, and return how many batches that is."""
        stored = self._lines_by_id() if batches else {}
        kept = list(takewhile(lambda batch: all(id in stored for id in batch), batches))
        replace_file(self.path / _PREDICTIONS, b"".join(stored[id] for batch in kept for id in batch))
        return len(kept)

    def put_in_order(self, ids: Sequence[str]) -> None:
        """Give the predictions, which were added as they were asked, the order of the examples."""
        stored = self._lines_by_id()
        replace_file(self.path / _PREDICTIONS, b"".join(stored[id] for id in ids))

    def _lines_by_id(self) -> dict[str, bytes]:
        """The lines of the predictions that are whole."""
        path, lines = self.path / _PREDICTIONS, {}
        for line in path.read_bytes().splitlines(keepends=True) if path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):
                if line.endswith(b"\n"):
                    lines[json.loads(line)["id"]] = line
        return lines

    def predictions(self) -> list[Line]:
        return self._json_lines(_PREDICTIONS)

    def append(self, predictions: Iterable[Line]) -> None:
        path = self.path / _PREDICTIONS
        with writing_to(path), path.open("ab") as file:
            file.write(_lines(predictions).encode())

    def _json_lines(self, name: str) -> list[Line]:
        file = self._read(name)
        try:
            return _parse_lines(file.content) if name == _PREDICTIONS else _shared_lines(file.content)
        except ValidationError:
            return list(file.json_lines(Line))  # line by line, for an error that names the place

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


_last_catalogue: dict[str, str] = {}
"""By its dataset's fingerprint. The runs of one command mostly share it."""


def _catalogue_text(dataset: Dataset) -> str:
    if dataset.fingerprint not in _last_catalogue:
        _last_catalogue.clear()
        _last_catalogue[dataset.fingerprint] = _lines(catalogue_lines(dataset))
    return _last_catalogue[dataset.fingerprint]


def _parse_lines(content: bytes) -> list[Line]:
    """As one JSON list, which is quicker than a line at a time."""
    return _LINES.validate_json(b"[%b]" % content.rstrip().replace(b"\n", b","))


@lru_cache(maxsize=4)
def _shared_lines(content: bytes) -> list[Line]:
    """The runs of one table have the same labels and catalogue."""
    return _parse_lines(content)


def demonstration_ids(prediction: Line) -> list[str]:
    named = prediction["details"].get("demonstrations")
    return [id for id in named if isinstance(id, str)] if isinstance(named, list) else []


def context_of(dialogue: str, turn: int | None, dialogues: dict[str, list[list[str]]]) -> list[list[str]]:
    """The turns that an example's query held."""
    return dialogues[dialogue][:turn]


def _lines(values: Iterable[Line]) -> str:
    return "".join(_line(value) + "\n" for value in values)


def _line(value: Line) -> str:
    """Half an emoji is replaced, since the file's reader refuses it."""
    text = json.dumps(value)
    return json.dumps(json.loads(whole_characters(json.dumps(value, ensure_ascii=False)))) if "\\ud" in text else text
