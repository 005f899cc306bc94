"""Fits a system, notes what it needs in order to be restored, and writes that into a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...core.secrecy.hiding import secrets_in, without_secrets
from ...core.secrecy.redaction import redacted_note
from ...core.stages import stage_files
from ...datasets import Query, TrainingData
from ...datasets.batches import ordered_batches
from ...datasets.model import WordGraph
from ..base import Context, Prediction, Settings, System
from ..presets import defaults, flatten
from ..progress import Progress
from .caches import Learned, RecordingCache, fields_of
from .data import write_dialogues, write_shared
from .manifest import SavedData, SavedStage, TaskEntry
from .quoting import has_turns, turns_of
from .user_files import UserFiles, copy_file
from .watched import WatchedData, watching_text

REFITTED = "A plug-in in it has no stage, so whatever that learns is learned again each time that it is loaded."
_TRAIN, _VALID, _WORD_GRAPH = "train", "valid", "word graph"


@dataclass(frozen=True)
class Fitted:
    """A system that has been fitted for one task, with all that restoring it and predicting have read."""

    system: System[Any]
    data: TrainingData
    queries: Sequence[Query]
    predictions: Sequence[Prediction]
    cache: RecordingCache
    parts_read: set[str]
    notes: list[str]


def fit_for_saving(
    make: Callable[[], System[Any]], data: TrainingData, context: Context, queries: Sequence[Query]
) -> Fitted:
    """Fit a system, and let it answer `queries`. Note all that it reads meanwhile.

    If it had to train, it is fitted once more from the cache, so that what training alone reads is not saved.
    """
    first = _watched_fit(make(), data, context, queries, [])
    if not first.cache.made:
        return first
    predictions, notes, values = first.predictions, first.notes, first.cache.values
    del first  # its weights may fill the GPU
    second = _watched_fit(make(), data, replace(context, progress=Progress()), queries, values)
    return replace(second, predictions=predictions, notes=notes)


def _watched_fit(
    system: System[Any], data: TrainingData, context: Context, queries: Sequence[Query], known: list[Learned]
) -> Fitted:
    read: set[str] = set()

    def word_graph() -> WordGraph:
        read.add(_WORD_GRAPH)
        return data.word_graph()

    train = watching_text(data.train, partial(read.add, _TRAIN))
    valid = watching_text(data.valid, partial(read.add, _VALID))
    watched = WatchedData(train, valid, data.catalogue, data.graph, data.space, word_graph)
    vars(watched)["fingerprint"] = data.fingerprint  # its cached property
    cache = RecordingCache(**fields_of(context.cache), known=known)
    system.fit(watched, replace(context, cache=cache.for_source(system.source)))
    is_refitted = any(source and not has_stage for source, has_stage in cache.has_stage.items())
    notes = [*system.notes, *([REFITTED] if is_refitted else [])]
    return Fitted(system, data, queries, predict_in_order(system.predict, queries), cache, read, notes)


def predict_in_order(
    predict: Callable[[Sequence[Query]], Sequence[Prediction]], queries: Sequence[Query], size: int = 256
) -> list[Prediction]:
    """Ask as a run does, in batches with one query of a dialogue each. The answers are in the order of `queries`."""
    answers: dict[int, Prediction] = {}
    for batch in ordered_batches(queries, size):
        predictions = predict([queries[place] for place in batch])
        if len(predictions) != len(batch):
            raise ValueError(f"{len(predictions)} predictions came back for {len(batch)} queries.")
        answers.update(zip(batch, predictions, strict=True))
    return [answers[place] for place in range(len(queries))]


class TaskWriter:
    """Writes the tasks of one system into a folder. A stage or a file that two of them need is there once."""

    def __init__(self, folder: Path, files: UserFiles, *, keep_text: bool) -> None:
        self._folder, self._files, self._keep_text = folder, files, keep_text
        self._stage_folders: dict[Path, str] = {}
        self.holds_training_text = False

    def write(self, fitted: Fitted) -> TaskEntry:
        settings, values = fitted.system.settings, fitted.cache.values
        stages = [
            SavedStage(name=stage.name, version=stage.version, key=stage.key, folder=self._stage(source, fitted.data))
            for source, stage in fitted.cache.stages.items()
        ]
        stored, hidden = _without_secrets(type(fitted.system), settings)
        return TaskEntry(
            settings=self._files.moved(stored),
            hidden=hidden,
            data=self._data(fitted),
            stages=stages,
            learned=write_shared(self._folder, "learned.jsonl", values) if values else None,
            notes=[redacted_note(note, secrets_in(settings)) for note in fitted.notes],
        )

    def _data(self, fitted: Fitted) -> SavedData:
        data, folder = fitted.data, self._folder
        read = fitted.parts_read | ({_TRAIN, _VALID} if self._keep_text else set())
        self.holds_training_text |= bool(read & {_TRAIN, _VALID})
        word_graph = [data.word_graph()._asdict()] if _WORD_GRAPH in read else None
        return SavedData(
            fingerprint=data.fingerprint,
            train=write_dialogues(folder, _TRAIN, data.train, with_text=_TRAIN in read),
            valid=write_dialogues(folder, _VALID, data.valid, with_text=_VALID in read),
            word_graph=write_shared(folder, "word-graph.json", word_graph) if word_graph else None,
        )

    def _stage(self, source: Path, data: TrainingData) -> str:
        """Copy a stage's files, and return the name of their folder."""
        if source not in self._stage_folders:
            name = self._stage_folders[source] = f"stages/{len(self._stage_folders) + 1}"
            (self._folder / name).mkdir(parents=True)
            training = turns_of(data.train)
            for file in stage_files(source):
                copy_file(file, self._folder / name / file.relative_to(source))
                self.holds_training_text = self.holds_training_text or has_turns(file, training)
        return self._stage_folders[source]


def _without_secrets(kind: type[System[Any]], settings: Settings) -> tuple[dict[str, Any], list[str]]:
    """The settings as JSON values, and the keys of those that must be given again, since they had a secret.

    One that only has its default is left out, and so gets that again.
    """
    stored, values, usual = without_secrets(settings), flatten(settings.model_dump()), defaults(kind)
    plain = flatten(settings.model_dump(mode="json"))
    hidden = []
    for key, value in flatten(stored).items():
        if value == plain[key] or "hidden-" not in str(value):
            continue
        if key in stored and values[key] == usual.get(key):
            del stored[key]
        else:
            hidden.append(key)
    return stored, hidden
