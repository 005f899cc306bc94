"""How varied a system's responses are.

Distinct-n (Li et al. 2016) divides the number of unique n-grams by the number of all n-grams, and is 0 when
there are none. Much CRS code divides by the number of responses instead, which can pass 1. Both fall as the
test set grows, so neither can be compared across test sets.
"""

import math
from collections import Counter
from collections.abc import Sequence

from ..base import Metric
from ..cases import ResponseCase
from ..stats.statistics import Statistics
from .ngrams import Words, ngrams


class Distinct(Metric):
    task = "respond"
    bounds = (0, math.inf)

    def __init__(self, n: int) -> None:
        super().__init__()
        self.name, self.heading, self._n = f"distinct-{n}", f"Dist-{n}", n

    def statistics(self, cases: Sequence[ResponseCase]) -> Statistics:
        return distinct([case.response_tokens for case in cases], self._n, per_response=cases[0].protocol == "paper")


def distinct(responses: Sequence[Words], n: int, *, per_response: bool) -> Statistics:
    """A row has no count of its own in its first column, and its part of the divisor in the second."""
    by_response = [ngrams(response, n) for response in responses]
    return Statistics.of("distinct", [(0, 1 if per_response else len(row)) for row in by_response], by_response)


class TopReplyShare(Metric):
    """The turns that get the most common reply ÷ all turns. Replies are compared by their tokens."""

    task = "respond"
    name, heading = "top-reply-share", "top reply"
    better = "lower"
    is_cost = True
    bounds = (0, 1)

    def statistics(self, cases: Sequence[ResponseCase]) -> Statistics:
        ((top, _),) = Counter(case.response_tokens for case in cases).most_common(1)
        return Statistics.mean([case.response_tokens == top for case in cases])
