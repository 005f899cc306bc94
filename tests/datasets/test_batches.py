"""The order in which queries are asked."""

import math
import random
from collections import Counter

import pytest

from crsbench.datasets import Query, Turn
from crsbench.datasets.batches import ordered_batches


def shuffled_queries(seed):
    """Dialogues of many lengths, in which some turns are asked twice, as two talks from one turn are."""
    draw = random.Random(seed)
    lengths = [(str(id), draw.randint(1, 9)) for id in range(draw.randint(1, 30)) for _ in range(draw.randint(1, 12))]
    draw.shuffle(lengths)
    return [Query(id, (Turn("seeker", "Hello", "Hello"),) * length, "recommender") for id, length in lengths]


@pytest.mark.parametrize("size", [1, 3, 16, 256])
def test_each_query_is_asked_once_after_all_earlier_ones_of_its_dialogue_in_the_fewest_batches(size):
    for seed in range(20):
        queries = shuffled_queries(seed)
        batches = ordered_batches(queries, size)
        assert sorted(place for batch in batches for place in batch) == list(range(len(queries)))
        assert max(map(len, batches)) <= size
        number = {place: number for number, batch in enumerate(batches) for place in batch}
        for one, first in enumerate(queries):
            for other, second in enumerate(queries):
                if first.dialogue == second.dialogue and (len(first.turns), one) < (len(second.turns), other):
                    assert number[one] < number[other]
        longest = max(Counter(query.dialogue for query in queries).values())
        assert len(batches) == max(longest, math.ceil(len(queries) / size))


def test_no_queries_make_no_batch_and_a_batch_cannot_be_empty():
    assert ordered_batches([], 4) == []
    with pytest.raises(ValueError, match="at least one query"):
        ordered_batches(shuffled_queries(0), 0)
