"""The training turns that demonstrations come from, and the ways to choose among them that learn nothing."""

from collections.abc import Callable, Sequence
from random import Random

from ....datasets import Example, Query, TrainingData, examples
from ...base import Context
from ...neural.batching import sample
from ...neural.runtime import derived_seed
from .depth import depth

Search = Callable[[Sequence[Query]], list[list[Example]]]
"""K demonstrations for each query, nearest first, and none from the query's own dialogue."""


def corpus(data: TrainingData, size: int | None, context: Context) -> Sequence[Example]:
    return sample(examples(data.train), size, derived_seed(context, "corpus"))


def no_search(queries: Sequence[Query]) -> list[list[Example]]:
    return [[] for _ in queries]


def random_search(turns: Sequence[Example], k: int, context: Context) -> Search:
    """The draw depends on the seed and the query's id alone."""
    enough = depth(turns, k)

    def pick(query: Query) -> list[Example]:
        some = Random(derived_seed(context, "demonstrations", query.id)).sample(turns, enough)
        return [example for example in some if example.query.dialogue != query.dialogue][:k]

    return lambda queries: list(map(pick, queries))
