"""The corpus of a search for demonstrations, and the ways to choose from it that read nothing."""

from collections.abc import Callable, Sequence
from random import Random

from ....datasets import Example, Query, TrainingData
from ....datasets.examples import TurnTask
from ...base import Context
from ...neural.batching import sample
from ...neural.runtime import derived_seed
from .turns import indexed_turns, search_depth

Search = Callable[[Sequence[Query]], list[list[Example]]]
"""K demonstrations for each query, nearest first, and none from the query's own dialogue."""


def corpus(data: TrainingData, index: TurnTask | None, size: int | None, context: Context) -> Sequence[Example]:
    return sample(indexed_turns(data, index), size, derived_seed(context, "corpus"))


def no_search(queries: Sequence[Query]) -> list[list[Example]]:
    return [[] for _ in queries]


def random_search(turns: Sequence[Example], k: int, context: Context) -> Search:
    """The draw depends on the seed and the query's id alone."""
    enough = search_depth(turns, k)

    def pick(query: Query) -> list[Example]:
        some = Random(derived_seed(context, "demonstrations", query.id)).sample(turns, enough)
        return [example for example in some if example.query.dialogue != query.dialogue][:k]

    return lambda queries: list(map(pick, queries))
