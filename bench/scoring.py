"""Scores a run folder's stored predictions, and caches the statistics for each dialogue."""

import json
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ..datasets.memory import uncollected
from ..metrics.names import PROTOCOLS, Protocol
from ..metrics.scores import VERSION, Scores, Unscorable
from ..metrics.statistics import Array, Statistics, numbered
from ..systems.stages import Stage, StageCache
from .record import Record
from .store import RunFolder
from .tasks import TASKS

_STAGE_VERSION = 2
"""Raise it when the cached files would be different for the same predictions."""


@dataclass(frozen=True)
class Summary:
    """One run under one protocol: its statistics, or why it has none."""

    signature: str = ""
    n: int = 0
    metrics: dict[str, Statistics] = field(default_factory=dict)
    """With a row for each dialogue."""
    breakdowns: dict[tuple[str, str], Array] = field(default_factory=dict)
    """By (facet, metric): the sum and the number of scores, [V, 2], for each value of the facet from 0."""
    remarks: list[str] = field(default_factory=list)
    refusal: str | None = None


def summaries(folder: RunFolder, record: Record, cache: StageCache) -> dict[Protocol, Summary]:
    """Under each of the task's protocols. They are cached by the content of what is scored."""
    inputs = {
        "contents": folder.contents(),
        "run": record.model_dump(include={"task", "dataset", "split", "limit", "examples", "items", "paper_speakers"}),
        "scorer": [VERSION, *_libraries()],
    }
    stored = cache.get(Stage("scores", _STAGE_VERSION, inputs), lambda into: _score(folder, record, into))
    arrays = load((stored / "rows.safetensors").read_bytes())
    about = json.loads((stored / "scores.json").read_bytes())
    return {protocol: _summary(protocol, entry, arrays) for protocol, entry in about.items()}


@cache
def _libraries() -> list[str]:
    return [version(name) for name in ("sacrebleu", "rouge-score", "thefuzz")]


@uncollected()
def _score(folder: RunFolder, record: Record, into: Path) -> None:
    run, rules = folder.stored(record), TASKS[record.task]
    about: dict[str, dict[str, Any]] = {}
    arrays: dict[str, Array] = {}
    for protocol in PROTOCOLS[record.task]:
        try:
            scores = rules.score(run, protocol)
        except Unscorable as reason:
            about[protocol] = {"refusal": str(reason)}
            continue
        except (KeyError, TypeError) as error:
            raise folder.damaged(f"a line lacks a field or has a wrong one ({error})") from error
        about[protocol] = {
            "signature": f"{record.task}|{protocol}|{record.dataset}:{record.split}|limit:{record.limit or 'none'}"
            f"|examples:{scores.fingerprint}|{scores.options}|v{VERSION}",
            "n": len(scores.dialogues),
            "metrics": {name: [found.formula, found.value] for name, found in scores.metrics.items()},
            "facets": list(scores.facets),
            "remarks": rules.remarks(run, protocol),
        }
        arrays |= {f"{protocol}/{key}": np.ascontiguousarray(array) for key, array in _arrays(scores).items()}
    (into / "rows.safetensors").write_bytes(save(arrays))
    (into / "scores.json").write_text(json.dumps(about), encoding="utf-8")


def _arrays(scores: Scores) -> dict[str, Array]:
    dialogues = numbered(scores.dialogues)
    facets = {facet: np.array(values) for facet, values in scores.facets.items()}
    arrays: dict[str, Array] = {}
    for name, statistics in scores.metrics.items():
        grouped = statistics.by(dialogues)
        arrays |= {f"{name}/rows": grouped.rows, f"{name}/types": grouped.types}
        if statistics.formula == "mean":
            arrays |= {f"{name}/{facet}": statistics.by(values).rows for facet, values in facets.items()}
    return arrays


def _summary(protocol: str, about: dict[str, Any], arrays: dict[str, Array]) -> Summary:
    if "refusal" in about:
        return Summary(refusal=about["refusal"])
    metrics = {
        name: Statistics(formula, arrays[f"{protocol}/{name}/rows"], value, arrays[f"{protocol}/{name}/types"])
        for name, (formula, value) in about["metrics"].items()
    }
    breakdowns = {
        (facet, name): arrays[f"{protocol}/{name}/{facet}"]
        for facet in about["facets"]
        for name, statistics in metrics.items()
        if statistics.formula == "mean"
    }
    return Summary(about["signature"], about["n"], metrics, breakdowns, about["remarks"])


def unlike(one: str, other: str) -> str:
    """The first way in which two signatures differ, in words."""
    parts = ("task", "protocol", "dataset and split", "sample", "scored examples, labels or catalogue")
    names = (*parts, "metric options", "scorer version")
    pairs = zip(names, one.rsplit("|", 6), other.rsplit("|", 6), strict=False)
    return next((f"they differ in the {name} ({a} against {b})" for name, a, b in pairs if a != b), "they differ")
