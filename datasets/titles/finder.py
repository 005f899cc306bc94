"""All the ways from text to one catalogue's items. Each is made when it is first needed."""

from functools import cached_property, lru_cache

from ..model import MASK, TrainingData
from ..reasoning import without_reasoning
from .masks import IdMasker
from .mentions import MentionFinder
from .resolver import TitleResolver

_REMEMBERED = 2**12
"""A weak responder gives the same few replies again and again."""


class ItemFinder:
    def __init__(self, data: TrainingData) -> None:
        self._data = data
        self.titles = {item.id: item.title for item in data.catalogue}
        """The items' titles, by id."""
        self.masked = lru_cache(_REMEMBERED)(self._masked)

    @cached_property
    def resolver(self) -> TitleResolver:
        return TitleResolver(self._data)

    @cached_property
    def mentions(self) -> MentionFinder:
        return MentionFinder(self._data, self.resolver)

    @cached_property
    def _ids(self) -> IdMasker:
        return IdMasker(self._data.catalogue)

    def _masked(self, response: str) -> tuple[str, list[str] | None]:
        """For `paper`: the response with `MASK` for each item, and the items that its answer names.

        They are None if it came with a mask, which does not say what it stands for.
        """
        answer = without_reasoning(response)
        text, by_id = self._ids(answer.text)
        has_own_masks = text.count(MASK) > len(by_id)
        text, by_title = self.mentions.masked(text)
        if answer.had_reasoning:  # the scorer takes it out, and says so
            text = self.mentions.masked(self._ids(response)[0])[0]
        return text, None if has_own_masks else list(dict.fromkeys([*by_id, *by_title]))
