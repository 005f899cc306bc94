"""What a judge gave a run's predictions, and how well that judge agrees with people."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, FiniteFloat

from ...core.digest import digest
from ...core.locations import cache_folder
from ...core.reading import File
from ...core.versioned import read_versioned
from .output import write

FORMAT_VERSION = 1
UNREAD_FATE = "get the lowest score"
"""What a note says of the examples whose rating could not be read."""


class Agreement(BaseModel):
    format_version: int = FORMAT_VERSION
    source: str
    """Whose ratings the judge was held against."""
    unit: str
    n: int
    spearman: float
    interval: tuple[float, float] | None
    length: float | None
    """The correlation that the length of a reply has with the same ratings."""


class Judgement(BaseModel):
    """One run's scores on one rubric."""

    model: str
    rubric: str
    levels: int
    fingerprint: str
    """Of the model, its prompts and the rubric."""
    limit: int | None = None
    """How many dialogues were judged, if not all."""
    versus: str | None = None
    """For a comparison: the other system's label."""
    versus_fingerprint: str | None = None
    predictions: str
    """The fingerprint of what was judged. The scores count only while the run has these predictions."""
    made: str
    notes: list[str] = []
    agreements: list[Agreement] = []
    """A copy of those that were known, so that a folder can be moved to another machine."""
    scores: dict[str, FiniteFloat]
    """By example. One whose answer could not be read has none."""

    @property
    def lowest_score(self) -> float:
        """The worst rating or, in a comparison, a loss."""
        return 0.0 if self.versus else 1.0

    @property
    def signature(self) -> str:
        """Scores with unlike signatures are never compared."""
        parts = [f"judge:{self.model}", f"rubric:{self.rubric}", f"prompt:{self.fingerprint}"]
        if self.versus:
            parts.append(f"versus:{self.versus_fingerprint}")
        if self.limit:
            parts.append(f"dialogues:{self.limit}")
        return ",".join(parts).replace("|", " ")

    def known_agreements(self) -> list[Agreement]:
        """For each source, the one with the most ratings. Those of ratings say nothing of comparisons."""
        if self.versus:
            return []
        by_size = sorted([*self.agreements, *measured_agreements(self.fingerprint)], key=lambda each: each.n)
        return list({each.source: each for each in by_size}.values())


class JudgementsFile(BaseModel):
    format_version: int = FORMAT_VERSION
    metrics: dict[str, Judgement] = {}


def measured_agreements(fingerprint: str) -> Sequence[Agreement]:
    """All that were measured on this machine for one judge and rubric."""
    paths = sorted(_folder().glob(f"{fingerprint}-*.json"))
    return [read_versioned(File.read(path), Agreement, FORMAT_VERSION) for path in paths]


def keep_agreement(fingerprint: str, agreement: Agreement) -> None:
    name = f"{fingerprint}-{digest(agreement.source, agreement.n)}.json"
    write(_folder() / name, agreement.model_dump_json(indent=1) + "\n")


def _folder() -> Path:
    """Apart from the stages, so that pruning the cache leaves it."""
    return cache_folder() / "agreement"
