"""Puts `MASK` in the place of items that are known to be mentioned: by their titles, their ids, or other masks."""

import re
from collections.abc import Iterable, Sequence

from ..model import MASK, Item
from ..text import UNSPACED, clean, whole_word
from .scanner import Mention

CASED_UP_TO = 3  # characters: "It" and "Up" are titles, "it" and "up" are not
_YEAR_DIGITS = 4
_MASKS = re.compile(r"<movie>|__movie__|\[mask\]|\[item\]", re.IGNORECASE)
_SPLIT_MASK = re.compile(r"< movie >|\[ (?:mask|item) \]", re.IGNORECASE)
"""A mask that a tokeniser has cut in three."""
ID = rf"[^\W{UNSPACED}](?:(?:[^\W{UNSPACED}]|[.-])*[^\W{UNSPACED}])?"
"""An id in running text. It ends where a script without spaces goes on."""
_WORD = re.compile(rf"<http\S{{1,2000}}?>|@?{ID}|@[{UNSPACED}]\w*")


def mask_titles(text: str, titles: Iterable[str]) -> str:
    """Mask whole-word occurrences of `titles`, in one pass, longest first."""
    patterns = [
        re.escape(title) if len(title) <= CASED_UP_TO else f"(?i:{re.escape(title)})"
        for title in sorted(filter(None, titles), key=len, reverse=True)
    ]
    return re.sub(whole_word("|".join(patterns), text), MASK, text) if patterns else text


def with_one_mask(text: str) -> str:
    """The text with `MASK` for the masks that other systems write."""
    return _SPLIT_MASK.sub(MASK, _MASKS.sub(MASK, text))


class IdMasker:
    """Turns item ids, and the masks that other systems write, into `MASK`."""

    def __init__(self, catalogue: Sequence[Item]) -> None:
        self._ids = {item.id: item.id for item in catalogue if is_unmistakable(item.id)}
        self._ids |= {f"@{item.id}": item.id for item in catalogue}

    def __call__(self, text: str) -> tuple[str, list[str]]:
        """The masked text, and the items whose ids it had."""
        text = _MASKS.sub(MASK, clean(text))
        named = [self._ids[word] for word in _WORD.findall(text) if word in self._ids]
        return clean(_WORD.sub(lambda word: MASK if word[0] in self._ids else word[0], text)), named

    def mentions(self, text: str, reference: str) -> list[Mention]:
        """The ids in a response, except those that its reference has written out, as it may a model's number."""
        ids = [word for word in _WORD.finditer(text) if word[0] in self._ids]
        written = set(_WORD.findall(reference)) if ids else set()
        return [Mention(*word.span(), self._ids[word[0]]) for word in ids if word[0] not in written]


def is_marked(id: str) -> bool:
    """Whether an id in running text is written as nothing else would be: with its @, or as an address."""
    return id.startswith(("@", "<"))


def is_unmistakable(id: str) -> bool:
    """Whether an id can be no word, year or small number, so that it is a mention even without its @."""
    if id.startswith("<"):
        return True
    return re.search(r"\d", id) is not None and (len(id) > _YEAR_DIGITS or not id.isdigit())
