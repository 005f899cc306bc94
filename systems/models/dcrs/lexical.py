"""Demonstrations by BM25 over the words of contexts (Table 5)."""

import re
import sys
from collections.abc import Sequence
from functools import cache

from ....datasets import Example, Query
from ...sparse.bm25 import BM25
from .corpus import Search
from .settings import RetrieverSettings
from .titles import MentionedTitles
from .turns import search_depth


def bm25_search(turns: Sequence[Example], k: int, settings: RetrieverSettings, titles: MentionedTitles) -> Search:
    """A search that reads what the learned retriever does, in lower case, with words in place of tokens."""
    search_depth(turns, k)  # refuses too few turns

    @cache
    def split(text: str) -> list[str]:
        return list(map(sys.intern, re.findall(r"\w+", text.lower())))

    def words(query: Query) -> list[str]:
        of_titles = [word for title in titles(query) for word in split(title)]
        of_context = [word for turn in query.turns for word in split(turn.text)]
        return of_titles[: settings.title_tokens] + of_context[-settings.context_tokens :]

    index, rows = BM25([words(example.query) for example in turns]), dict[str, list[int]]()
    for row, example in enumerate(turns):
        rows.setdefault(example.query.dialogue, []).append(row)

    def search(queries: Sequence[Query]) -> list[list[Example]]:
        barred = (rows.get(query.dialogue, []) for query in queries)
        return [[turns[row] for row in nearest] for nearest in index.nearest(list(map(words, queries)), k, barred)]

    return search
