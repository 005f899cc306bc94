"""Whether a trained stage's seed repeats, kept in its folder so that cached weights give the same note."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.stages import Stage
from ..base import Context
from .validation import HISTORY

_FILE = "determinism.json"


def keep_determinism(folder: Path, operation: str | None) -> None:
    """`operation` is one of the training's that has no deterministic form, or None if it used no such."""
    (folder / _FILE).write_text(json.dumps({"nondeterministic_operation": operation}), encoding="utf-8")


def unrepeatable(stages: Sequence[Stage], context: Context) -> Iterator[str]:
    """A note for each trained stage whose seed need not give the same weights again."""
    for stage in stages:
        folder = context.cache.folder_of(stage)
        if (folder / _FILE).exists():
            if operation := json.loads((folder / _FILE).read_bytes())["nondeterministic_operation"]:
                yield f"One seed need not give the same result twice: {stage.name} uses {operation}, which can vary."
        elif (folder / HISTORY).exists() and context.hardware.device != "cpu":
            yield (
                f"One seed need not give the same result twice: {stage.name} was cached by a release whose training "
                "on a GPU was not deterministic. --fresh trains it again."
            )
