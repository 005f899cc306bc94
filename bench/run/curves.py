"""Collects a run's learning curves, also those of cached stages, and stops a poor trial of `bench tune`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from ...core.errors import Stopped
from ...core.stages import Stage, StageCache
from ...systems import Context
from ...systems.neural.validation import HISTORY
from ...systems.progress import Progress
from ..store.record import Curves, Epoch

T = TypeVar("T")

WARM_UP = 1 / 3
"""The share of its epochs for which no training is stopped, since a low learning rate starts slowly."""
_FILE = "curves.json"
"""In a stage's folder: the curves of what was trained to build it."""
_CURVES, _EPOCHS = TypeAdapter(Curves), TypeAdapter(list[Epoch])


class PoorTrial(Stopped):
    """A trial's training is behind that of the earlier trials."""


def best_so_far(epochs: Sequence[Epoch]) -> float | None:
    """The highest validation score, or None if there is none."""
    return max((epoch.validation for epoch in epochs if epoch.validation is not None), default=None)


class CurveLog(Progress):
    """Keeps the curves that a system reports, and passes all else on."""

    def __init__(self, progress: Progress, medians: Mapping[str, Sequence[float]]) -> None:
        """`medians` has, by training, the validation score that it must have reached after each epoch."""
        self._progress, self._medians = progress, medians
        self.curves: Curves = {}

    def track(self, steps: Sequence[T], what: str) -> Iterator[T]:
        return self._progress.track(steps, what)

    def note(self, message: str) -> None:
        self._progress.note(message)

    def curve(self, name: str, history: Sequence[Mapping[str, float]], epochs: int) -> None:
        self.curves[name] = [
            Epoch(**{key: float(value) for key, value in epoch.items() if math.isfinite(value)}) for epoch in history
        ]
        done, medians, best = len(history), self._medians.get(name, ()), best_so_far(self.curves[name])
        may_stop = WARM_UP * epochs <= done < epochs and 0 < done <= len(medians)
        if may_stop and best is not None and best < medians[done - 1]:
            raise PoorTrial(
                f"After epoch {done} of {epochs}, {name} has reached {best:.4f} on validation, and the median of the "
                f"finished trials is {medians[done - 1]:.4f}."
            )

    def watching(self, context: Context) -> Context:
        """The context through which a system's curves reach this log."""
        return replace(context, progress=self, cache=_CacheWithCurves(**vars(context.cache), curves=self.curves))


@dataclass(frozen=True)
class _CacheWithCurves(StageCache):
    """Keeps with each stage the curves that were reported while it was built, and gives them back with it."""

    curves: Curves = field(default_factory=dict)

    def get(self, stage: Stage, build: Callable[[Path], object]) -> Path:
        def build_with_curves(folder: Path) -> None:
            before = dict(self.curves)
            build(folder)
            if new := {name: curve for name, curve in self.curves.items() if curve is not before.get(name)}:
                (folder / _FILE).write_bytes(_CURVES.dump_json(new))

        folder = super().get(stage, build_with_curves)
        if (folder / _FILE).exists():
            self.curves.update(_CURVES.validate_json((folder / _FILE).read_bytes()))
        else:  # it may have been trained outside a run, or by an earlier release
            with suppress(FileNotFoundError, ValidationError):
                self.curves[stage.name] = _EPOCHS.validate_json((folder / HISTORY).read_bytes())
        return folder
