"""`saved:FOLDER` as the harness sees it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import SecretStr, create_model

from ...core.digest import digest
from ...core.errors import InputError
from ...datasets import Query, TrainingData
from ...datasets.model import TaskName
from ...datasets.registry import DATASETS
from ..base import Context, Prediction, Settings, System
from ..hardware import Hardware
from ..presets import flatten
from .data import DataReader
from .manifest import SavedFolder
from .restoring import HIDDEN, Restored, changeable_settings
from .seen import seen_beyond
from .user_files import with_folder


class SavedSettings(Settings):
    allow_code: bool = False
    """Whether a plug-in that the folder holds or names may run."""


class Saved(System[SavedSettings]):
    """Answers as the system in `folder` did when it was saved. It learns nothing from the data that it is run on."""

    folder: ClassVar[SavedFolder]
    has_seeds = False

    def __init__(self, settings: SavedSettings) -> None:
        super().__init__(settings)
        given, allowed = flatten(settings.model_dump()).items(), settings.allow_code
        changes = {key: value.get_secret_value() if isinstance(value, SecretStr) else value for key, value in given}
        self._reader = DataReader(self.folder)
        self._by_task: dict[TaskName, Restored] = {
            task: Restored(self.folder, task, changes, allow_code=allowed) for task in self.folder.manifest.tasks
        }
        self._systems = [restored.system for restored in self._by_task.values()]
        self.is_live = any(system.is_live for system in self._systems)
        self.ranking_depth = next(filter(None, (system.ranking_depth for system in self._systems)), None)
        self.recommender_only = any(system.recommender_only for system in self._systems)

    @property
    def uses_hardware(self) -> bool:
        return any(system.uses_hardware for system in self._systems)

    def computes_on(self, available: Hardware) -> Hardware:
        return next(iter(self._by_task.values())).hardware(available)

    def check(self, data: TrainingData, task: TaskName) -> None:
        if difference := _difference(self._reader, data, task):
            raise InputError(
                f"it was trained on {self.folder.manifest.dataset}, which had other {difference}. "
                "Choose that dataset with --datasets, or save the system again on this one."
            )

    def seen_dialogues(self, data: TrainingData) -> frozenset[str]:
        is_same = data.fingerprint in {entry.data.fingerprint for entry in self.folder.manifest.tasks.values()}
        own = frozenset() if is_same else seen_beyond(self.folder, data)
        return own.union(*(system.seen_dialogues(data) for system in self._systems))

    def llms(self) -> dict[str, str]:
        return {role: llm for system in self._systems for role, llm in system.llms().items()}

    def services(self) -> Sequence[str]:
        return list(dict.fromkeys(address for system in self._systems for address in system.services()))

    def backbones(self, task: TaskName) -> Mapping[str, str]:
        return self._by_task[task].system.backbones(task)

    def revisions(self, context: Context) -> dict[str, str]:
        restored = self._by_task[context.task]
        own = {
            "saved folder": self.folder.fingerprint,
            "saved system": digest(restored.system.version, restored.system.source),
        }
        with restored.in_use():
            return {**self.folder.manifest.revisions, **restored.system.revisions(context), **own}

    def fit(self, data: TrainingData, context: Context) -> None:
        self._restored = self._by_task[context.task]
        system = self._restored.system
        system.ranking_depth = system.ranking_depth or self.ranking_depth  # an owner may have asked for deeper lists
        self._restored.fit(self._reader, context)
        self.ranking_depth, self.writes_masks = system.ranking_depth, system.writes_masks
        self.is_untrained, self.notes = system.is_untrained, self._notes()

    def predict(self, queries: Sequence[Query]) -> Sequence[Prediction]:
        predictions = self._restored.predict(queries)
        self.notes = self._notes()
        return predictions

    def _notes(self) -> list[str]:
        manifest = self.folder.manifest
        origin = f"It is {manifest.name}, trained once on {manifest.dataset} with seed {manifest.seed}."
        return [origin, *self._restored.notes]


def saved_system(path: str) -> type[Saved]:
    """The system for `saved:PATH`. Raises `InputError` if the folder is missing, damaged or of a newer format."""
    folder = SavedFolder(Path(path))
    settings = _settings_type(with_folder(changeable_settings(folder), folder.path), SavedSettings)
    members: dict[str, Any] = {"folder": folder, "tasks": tuple(folder.manifest.tasks), "settings_type": settings}
    if folder.manifest.dataset in DATASETS:
        members["demo"] = folder.manifest.dataset
    return type(Saved.__name__, (Saved,), members)


def _settings_type(defaults: Mapping[str, Any], base: type[Settings]) -> type[Settings]:
    """Settings with these defaults, by dotted key. The saved system's own class checks the values later."""
    fields: dict[str, Any] = {}
    for name in dict.fromkeys(key.partition(".")[0] for key in defaults):
        inner = {key.partition(".")[2]: value for key, value in defaults.items() if key.startswith(f"{name}.")}
        if inner:
            group = _settings_type(inner, Settings)
            fields[name] = group, group()
        elif defaults[name] is HIDDEN:
            fields[name] = SecretStr | None, None
        else:
            fields[name] = float if isinstance(defaults[name], float) else Any, defaults[name]
    return create_model(base.__name__, __base__=base, **fields)


def _difference(saved: DataReader, data: TrainingData, task: TaskName) -> str | None:
    """What keeps the data's queries and labels from meaning the same to the saved system, if anything does."""
    if task == "extract":
        return None if saved.space.by_name.keys() == data.space.by_name.keys() else "filter keys"
    if {item.id: item.entity for item in saved.catalogue} != {item.id: item.entity for item in data.catalogue}:
        return "items, or had them in another order"
    return None if saved.graph.entities == tuple(data.graph.entities) else "entities in its graph"
