"""Matches predicted (key, value) pairs with a label's, one to one."""

from collections.abc import Callable, Sequence

from ...datasets.filters import Filter


def unmatched(
    predicted: Sequence[Filter], wanted: Sequence[Filter], agree: Callable[[Filter, Filter], bool]
) -> tuple[tuple[Filter, ...], tuple[Filter, ...]]:
    """The pairs of each side that a largest matching leaves over.

    Fuzzy agreement is not transitive, so a greedy matching could be smaller.
    """
    from scipy.optimize import linear_sum_assignment

    if not predicted or not wanted:
        return tuple(predicted), tuple(wanted)
    table = [[int(agree(guess, label)) for label in wanted] for guess in predicted]
    rows, columns = linear_sum_assignment(table, maximize=True)
    matched = {row: column for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if table[row][column]}
    extra = tuple(pair for row, pair in enumerate(predicted) if row not in matched)
    return extra, tuple(pair for column, pair in enumerate(wanted) if column not in matched.values())
