"""Demonstrations by BM25 over the words of contexts (Table 5)."""

import re
import sys
from collections.abc import Sequence
from functools import cache

from ....datasets import Example, Query
from ...sparse.bm25 import BM25
from .corpus import Search
from .depth import depth


def bm25_search(turns: Sequence[Example], k: int, limit: int) -> Search:
    """A context is its last `limit` words, in lower case."""
    depth(turns, k)  # refuses too few turns

    @cache
    def split(text: str) -> list[str]:
        return list(map(sys.intern, re.findall(r"\w+", text.lower())))

    def words(query: Query) -> list[str]:
        return [word for turn in query.turns for word in split(turn.text)][-limit:]

    index, rows = BM25([words(example.query) for example in turns]), dict[str, list[int]]()
    for row, example in enumerate(turns):
        rows.setdefault(example.query.dialogue, []).append(row)

    def search(queries: Sequence[Query]) -> list[list[Example]]:
        own = (rows.get(query.dialogue, []) for query in queries)
        return [[turns[row] for row in found] for found in index.nearest(list(map(words, queries)), k, own)]

    return search
