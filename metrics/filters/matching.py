"""Matches predicted (key, value) pairs with a label's, one to one."""

from collections.abc import Callable, Sequence

from ...datasets.filters import Filter


def count_matches(
    predicted: Sequence[Filter], wanted: Sequence[Filter], agree: Callable[[Filter, Filter], bool]
) -> int:
    """The size of a largest matching. Fuzzy agreement is not transitive, so a greedy one could be smaller."""
    from scipy.optimize import linear_sum_assignment

    if not predicted or not wanted:
        return 0
    table = [[int(agree(guess, label)) for label in wanted] for guess in predicted]
    rows, columns = linear_sum_assignment(table, maximize=True)
    return sum(table[row][column] for row, column in zip(rows, columns, strict=True))
