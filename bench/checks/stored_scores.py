"""One score as a baseline stores it: numbers for each seed and dialogue, packed."""

import base64
import zlib
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from ...core.reading import MAX_BYTES
from ...metrics.stats import inference
from ...metrics.stats.statistics import Array, Statistics

_STEPS = 999
_DIGITS = 6


class Score(BaseModel):
    """A count of distinct things has `dialogues`, and any other metric `counts`. Both have a line for each seed.

    Formats 1 and 2 have a single line, which is the mean over the seeds. In format 1 every score has `dialogues`.
    """

    mean: FiniteFloat
    unit: FiniteFloat = 1.0
    dialogues: str = Field(default="", pattern=r"^(-?\d{1,9}([ \n]-?\d{1,9})*)?$")
    """How far each dialogue pulls its seed's score from `mean`, in `unit`s."""
    counts: str = ""
    """Each dialogue's statistics, packed. They give the score of any subset."""

    @classmethod
    def of(cls, runs: Sequence[Statistics]) -> "Score":
        score = cls(mean=fmean(run.value for run in runs))
        if any(run.types.size for run in runs):
            pulls = pulls_of(runs)
            score.unit = float(f"{np.abs(pulls).max() / _STEPS:.3g}") or 1.0
            score.dialogues = "\n".join(" ".join(map(str, steps)) for steps in np.rint(pulls / score.unit).astype(int))
        else:
            lines = (" ".join(",".join(map(_written, row)) for row in run.rows.tolist()) for run in runs)
            score.counts = pack("\n".join(lines))
        return score

    def rows(self) -> Array:
        """[seeds, dialogues, k]. Raises `ValueError` if `counts` is damaged."""
        lines = unpack(self.counts).splitlines()
        return np.array([[row.split(",") for row in line.split()] for line in lines], dtype=float, ndmin=3)

    def pulls(self) -> Array:
        """[seeds, dialogues]. Raises `ValueError` if `dialogues` is damaged."""
        steps: Array = np.array([line.split() for line in self.dialogues.splitlines()], dtype=float, ndmin=2)
        return steps * self.unit

    @property
    def size(self) -> int:
        """The number of dialogues. Raises `ValueError` if the score is damaged."""
        return int((self.rows() if self.counts else self.pulls()).shape[1])


def pulls_of(runs: Sequence[Statistics]) -> Array:
    """[seeds, dialogues]: each dialogue's influence, and an equal part of its seed's distance from the mean."""
    mean = fmean(run.value for run in runs)
    return np.array([inference.estimate([run]).influence + (run.value - mean) / len(run.rows) for run in runs])


def rounded(rows: Array) -> Array:
    """To the digits that a baseline stores, so that a dialogue which has not changed is equal on both sides."""
    return np.array([float(_written(count)) for count in rows.ravel().tolist()]).reshape(rows.shape)


def _written(count: float) -> str:
    return f"{count:.{_DIGITS}g}"


def pack(text: str) -> str:
    """Long runs of numbers, made small enough to commit."""
    return base64.b64encode(zlib.compress(text.encode(), 9)).decode()


def unpack(packed: str) -> str:
    """Raises `ValueError` for a damaged text."""
    try:
        return zlib.decompressobj().decompress(base64.b64decode(packed, validate=True), MAX_BYTES).decode()
    except zlib.error as error:
        raise ValueError(error) from error
