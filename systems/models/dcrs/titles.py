"""The titles that a dialogue has mentioned, for retrievers that read only the end of its text."""

from collections.abc import Sequence

from ....datasets import Item, Query
from ....datasets.text import without_year


class MentionedTitles:
    def __init__(self, catalogue: Sequence[Item]) -> None:
        self._titles = {item.id: without_year(item.title) for item in catalogue}

    def __call__(self, query: Query) -> list[str]:
        """The titles that the query mentions, latest first, and without their years."""
        return [self._titles[item] for item in query.items if item in self._titles]
