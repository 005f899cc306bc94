"""Makes the system that a saved folder holds, and restores it for one task."""

import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from ...core.errors import InputError, invalid, listed
from ...core.libraries import require_library
from ...core.plugins.permission import before_user_code
from ...datasets import Query
from ..base import Context, Prediction, System
from ..hardware import Hardware
from ..neural.hub import pinning
from ..presets import flatten
from ..registry import find
from .caches import Learned, SavedCache, SavedStages, fields_of
from .data import DataReader
from .manifest import SavedFolder, SavedTask
from .user_files import with_folder

HIDDEN = object()
_CONNECTION = ("llm", "url", "headers_from", "max_unanswered")
"""Settings that say how a model or a service is reached, which may differ where the folder is loaded."""


def changeable_settings(folder: SavedFolder) -> dict[str, Any]:
    """The settings that may be given on loading, with their saved values. One that had a secret has `HIDDEN`."""
    settings: dict[str, Any] = {}
    for entry in folder.manifest.tasks.values():
        settings |= {key: entry.settings[key] for key in _CONNECTION if key in entry.settings}
        settings |= dict.fromkeys(entry.hidden, HIDDEN)
    return settings


class Restored:
    """A saved system for one task. `fit` restores it, and trains nothing."""

    def __init__(
        self,
        folder: SavedFolder,
        task: SavedTask,
        changes: Mapping[str, Any],
        *,
        allow_code: bool,
        kind: type[System[Any]] | None = None,
    ) -> None:
        """`kind` stands in for the folder's system, if that is a class which no name leads to."""
        self._folder, self._task, self._entry = folder, task, folder.manifest.tasks[task]
        self._allow_code = allow_code
        with self.in_use():
            kind = kind or find(with_folder(folder.manifest.system, folder.path))
            self.system: System[Any] = kind(self._settings(kind, changes))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Call the system inside this block, which pins its models and refuses code that is not allowed."""
        try:
            with pinning(self._folder.manifest.revisions), before_user_code(self._require_permission):
                yield
        except ModuleNotFoundError as error:
            if error.name:
                require_library(error.name.partition(".")[0], f"The saved system {self._folder.name}")
            raise

    def _require_permission(self, code: str) -> None:
        if not self._allow_code:
            raise InputError(
                f"The saved system {self._folder.name} would run the code of {code}. "
                "If you trust it, add --allow-code, or allow_code=True in Python."
            )

    @property
    def notes(self) -> list[str]:
        """Those from saving, and new ones. One that names a copied member is only an old one with another path."""
        new = [note for note in self.system.notes if str(self._folder.path) not in note]
        manifest, notes = self._folder.manifest, [*self._entry.notes, *new]
        if self.system.version != manifest.system_version:
            notes.append(f"The system has changed since crsbench {manifest.crsbench}, and may answer otherwise.")
        return list(dict.fromkeys(notes))

    def hardware(self, available: Hardware) -> Hardware:
        """What it computes on: `available`, by default in the precision that it was trained in."""
        precision = self._folder.manifest.precision
        return available.preferring(precision) if precision else available

    def fit(self, reader: DataReader, context: Context) -> None:
        folder, entry = self._folder, self._entry
        values = list(folder.file(entry.learned).json_lines(Learned)) if entry.learned else []
        cache = SavedCache(**fields_of(context.cache), saved=SavedStages(folder, entry.stages, values))
        context = replace(
            context,
            task=self._task,
            seed=folder.manifest.seed,
            hardware=self.hardware(context.hardware),
            cache=cache.for_source(self.system.source),
            stored=None,
        )
        self.data = reader.training_data(entry.data)
        with self.in_use(), _refusing_optimisers():
            self.system.fit(self.data, context)

    def predict(self, queries: Sequence[Query]) -> Sequence[Prediction]:
        with self.in_use():
            return self.system.predict(queries)

    def _settings(self, kind: type[System[Any]], changes: Mapping[str, Any]) -> Any:
        settings = with_folder(self._entry.settings, self._folder.path)
        if lacking := [key for key in self._entry.hidden if changes.get(key) is None]:
            raise InputError(
                f"{self._folder.name} does not hold the setting {listed(lacking)}, which may have a secret. "
                f"Give it again, as in --set {lacking[0]}=VALUE."
            )
        for key in changes.keys() & flatten(settings).keys():
            *groups, name = key.split(".")
            place = settings
            for group in groups:
                place = place[group]
            place[name] = changes[key]
        try:
            return kind.settings_type.model_validate(settings)
        except ValidationError as error:
            raise invalid(f"Bad setting for the saved system {self._folder.name}", error) from error


@contextmanager
def _refusing_optimisers() -> Iterator[None]:
    """Raise `InputError` at this thread's first step of a torch optimiser.

    A system that uses torch has imported it by the time that saving tries the folder out, so it is refused then.
    """
    if "torch" not in sys.modules:
        yield
        return
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    thread = threading.current_thread()

    def refuse(*_: object) -> None:
        if threading.current_thread() is thread:
            raise InputError(
                "The system trains outside a stage, so loading it would train it again. "
                "Train inside the function that its fit gives to context.cache.get."
            )

    with register_optimizer_step_pre_hook(refuse):
        yield
