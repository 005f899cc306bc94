"""From scores to rankings."""

from collections.abc import Sequence

from torch import Tensor

from ...datasets import Item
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
