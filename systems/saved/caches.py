"""Two stand-ins for the stage cache: one notes what `fit` takes from it, and one gives that back from a folder."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from ...core.errors import InputError
from ...core.stages import Stage, StageCache
from .manifest import SavedFolder, SavedStage


class Learned(TypedDict):
    """One value of `StageCache.learned`."""

    name: str
    value: Any


def fields_of(cache: StageCache) -> dict[str, Any]:
    """The arguments that make a stand-in for `cache`."""
    return {each.name: getattr(cache, each.name) for each in fields(StageCache)}


@dataclass(frozen=True)
class RecordingCache(StageCache):
    """The machine's cache, which lists what it is asked for."""

    stages: dict[Path, Stage] = field(default_factory=dict)
    """By folder, in the order of their first use."""
    values: list[Learned] = field(default_factory=list)
    known: list[Learned] = field(default_factory=list)
    """The values of an earlier `fit`, which are not learned again."""
    made: list[str] = field(default_factory=list)
    """The names of the stages and values that were not there yet."""

    has_stage: dict[str | None, bool] = field(default_factory=dict)
    """For each plug-in that was given this cache, by its source: whether it has asked for a stage."""

    def for_source(self, source: str | None) -> StageCache:
        self.has_stage.setdefault(source, False)
        return super().for_source(source)

    def get(self, stage: Stage, build: Callable[[Path], object]) -> Path:
        self.has_stage[self.source] = True

        def make(folder: Path) -> None:
            self.made.append(stage.name)
            build(folder)

        folder = super().get(stage, make)
        self.stages.setdefault(folder, stage)
        return folder

    def learned(self, name: str, learn: Callable[[], Any]) -> Any:
        entry = _take(self.known, name)
        if entry is None:
            self.made.append(name)
            entry = Learned(name=name, value=json.loads(json.dumps(learn())))
        self.values.append(entry)
        return entry["value"]


class SavedStages:
    """Matches the stages that `fit` asks for with those in a folder.

    A key holds the precision, paths, and all settings that a release has, so it may differ from the saved one. The
    folder has only what this one `fit` used. So a stage of an unknown key is the next one of its name.
    """

    def __init__(self, folder: SavedFolder, stages: Sequence[SavedStage], values: list[Learned]) -> None:
        self._folder, self._unused, self._values = folder, list(stages), values
        self.matched: dict[tuple[str | None, str], Path] = {}
        """Folders, by the plug-in that asked and the key that it asked for."""

    def stage(self, stage: Stage, source: str | None) -> Path:
        if (source, stage.key) not in self.matched:
            namesakes = [saved for saved in self._unused if (saved.name, saved.version) == (stage.name, stage.version)]
            if not namesakes:
                raise self._lacks(f"version {stage.version} of the stage '{stage.name}'")
            saved = next((saved for saved in namesakes if saved.key == stage.key), namesakes[0])
            self._unused.remove(saved)
            self.matched[source, stage.key] = self._folder.subfolder(saved.folder)
        return self.matched[source, stage.key]

    def value(self, name: str) -> Any:
        if entry := _take(self._values, name):
            return entry["value"]
        raise self._lacks(f"'{name}'")

    def _lacks(self, what: str) -> InputError:
        version = self._folder.manifest.crsbench
        return InputError(
            f"The system needs {what}, which {self._folder.name} does not hold, and loading never trains. "
            f"Save it again, or load it with crsbench {version}, which saved it."
        )


@dataclass(frozen=True, kw_only=True)
class SavedCache(StageCache):
    """Gives stages and learned values from a saved folder alone. Replies to new queries go to the machine's cache."""

    saved: SavedStages

    def has(self, stage: Stage) -> bool:
        return True

    def get(self, stage: Stage, build: Callable[[Path], object]) -> Path:
        return self.saved.stage(stage, self.source)

    def learned(self, name: str, learn: Callable[[], Any]) -> Any:
        return self.saved.value(name)

    def folder_of(self, stage: Stage) -> Path:
        """A stage that only led to another one is not saved, and has a folder that does not exist."""
        return self.saved.matched.get((self.source, stage.key)) or self.root / "not saved"


def _take(entries: list[Learned], name: str) -> Learned | None:
    """Remove the first entry of that name, and return it."""
    place = next((place for place, entry in enumerate(entries) if entry["name"] == name), None)
    return None if place is None else entries.pop(place)
