"""Validation scores, and the notes on a finished training. It imports no torch.

What a note says is kept in the stage's folder, so that cached weights give the same note. A training's floor is a
trivial baseline's validation score.
"""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...core.stages import Stage
from ...datasets import Example, TrainingData
from ...datasets.examples import by_popularity
from ...metrics.cases import RankingCase
from ...metrics.ranking.accuracy import NDCG, ranks_of
from ..base import DEFAULT_DEPTH, Context, Ranking

HISTORY = "history.json"
"""Each epoch's training loss and validation score, in the folder of a finished training."""
_CUTOFF = 50
_FLOOR, _DETERMINISM = "floor.json", "determinism.json"


def validation_score(held_out: Sequence[Example], ranked: Sequence[Ranking]) -> float:
    """NDCG@50 over all the examples' targets."""
    cases = []
    for example, ranking in zip(held_out, ranked, strict=True):
        query, targets, items = example.query, example.targets, ranking.items
        cases.append(RankingCase(query.id, query.dialogue, items, targets, ranks_of(targets, items), (), {}))
    return NDCG(_CUTOFF).statistics(cases).value


def keep_ranking_floor(data: TrainingData, held_out: Sequence[Example], folder: Path) -> None:
    """Store the `validation_score` of ranking by popularity. Without validation examples there is none."""
    if held_out:
        popular = Ranking(by_popularity(data)[:DEFAULT_DEPTH])
        _keep(folder, f"NDCG@{_CUTOFF}", "popularity", validation_score(held_out, [popular] * len(held_out)))


def keep_writing_floor(training: Sequence[Sequence[int]], held_out: Sequence[Sequence[int]], folder: Path) -> None:
    """Store the mean log-probability of the `held_out` responses' tokens, by their add-one counts in `training`."""
    counts = Counter(token for response in training for token in response)
    tokens = [token for response in held_out for token in response]
    if tokens:
        total = counts.total() + len(counts.keys() | tokens)
        score = sum(math.log((counts[token] + 1) / total) for token in tokens) / len(tokens)
        _keep(folder, "log-probability per token", "counting words", score)


def keep_determinism(folder: Path, operation: str | None) -> None:
    """Store the name of an operation of the training that has no deterministic form, or None if it used none."""
    (folder / _DETERMINISM).write_text(json.dumps({"nondeterministic_operation": operation}), encoding="utf-8")


def training_notes(stages: Sequence[Stage], context: Context) -> Iterator[str]:
    """A note for each stage whose best epoch scored below its floor, and for each whose seed need not repeat."""
    for stage in stages:
        folder = context.cache.folder_of(stage)
        if floor := _stored(folder / _FLOOR):
            best = max((epoch["validation"] for epoch in _stored(folder / HISTORY)), default=math.inf)
            if best < floor["score"]:
                yield (
                    f"{stage.name} ended below its trivial baseline: its {floor['measure']} on validation is "
                    f"{best:.4f}, and {floor['baseline']} gives {floor['score']:.4f}. These settings do not train it "
                    "on this data."
                )
        if operation := _stored(folder / _DETERMINISM).get("nondeterministic_operation"):
            yield f"One seed need not give the same result twice: {stage.name} uses {operation}, which can vary."


def _stored(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _keep(folder: Path, measure: str, baseline: str, score: float) -> None:
    floor = {"measure": measure, "baseline": baseline, "score": score}
    (folder / _FLOOR).write_text(json.dumps(floor), encoding="utf-8")
