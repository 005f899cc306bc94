"""From scores to rankings, and from rankings to the figure that chooses the best epoch."""

from collections.abc import Sequence

from torch import Tensor

from ...datasets import Example, Item
from ...metrics.cases import RankingCase
from ...metrics.ranking.accuracy import NDCG, ranks_of
from ..base import DEFAULT_DEPTH, Ranking


def require_item_scores(scores: Tensor, rows: int, items: int) -> Tensor:
    """`scores`, if they have a row for each query and a column for each item. Raises `ValueError` if not."""
    if scores.shape != (rows, items):
        raise ValueError(f"The scores have the shape {list(scores.shape)}, and must have {[rows, items]}.")
    return scores


def rankings(scores: Tensor, catalogue: Sequence[Item], depth: int = DEFAULT_DEPTH) -> list[Ranking]:
    """For scores [B, items]. Ties are in the catalogue's order."""
    values, places = (part[:, :depth].tolist() for part in scores.sort(descending=True, stable=True))
    return [Ranking([catalogue[place].id for place in row], own) for row, own in zip(places, values, strict=True)]


def validation_score(held_out: Sequence[Example], ranked: Sequence[Ranking]) -> float:
    """NDCG@50 over all the examples' targets."""
    cases = []
    for example, ranking in zip(held_out, ranked, strict=True):
        query, targets, items = example.query, example.targets, ranking.items
        cases.append(RankingCase(query.id, query.dialogue, items, targets, ranks_of(targets, items), (), {}))
    return NDCG(50).statistics(cases).value
