"""Masks the titles in a response for which there is firm evidence. Many titles are ordinary words too.

The evidence is in the response, its reference and the catalogue. A run folder has all three, so a stored run of any
release is masked as a new one is.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..model import MASK, Item
from ..text import whole_word, without_year
from .keys import MOST_YEARS_OFF, bare_title, words, year_of
from .phrases import ARTICLE, Phrase
from .scanner import TitleScanner, replaced, title_key

_SENTENCE_END = re.compile(r"[.!?;] ")
_SIGNS_AT_END = re.compile(r"[!?.)]{0,3}$")
_TOKEN = re.compile(rf"{MASK}|\w+")
_TAKEN = "\0"
"""Fills the place of an item that has been found, so that no other title is found in it or across it."""
_NEIGHBOURS = 2
"""How many words on each side must agree for a title to stand where the reference has a mask."""


class Masked(NamedTuple):
    text: str
    items: list[str]
    """The items that the response names, in order."""
    masks: int


class _Candidate(NamedTuple):
    phrase: Phrase
    item: str
    is_firm: bool
    is_target: bool
    """Whether the reference names an item of this title."""

    @property
    def start(self) -> int:
        return self.phrase.start

    @property
    def end(self) -> int:
        return self.phrase.end


class FirmMasker:
    """A title is masked if it has its year, stands alone in quotes or emphasis, or is written as a title is.

    The last means that it has capitals which its place does not explain. A single word then also needs a cue before
    it, such as "seen" or "recommend".

    The reference's own items need less, since their titles are not there by chance. Only one that may be a plain
    word, or part of a longer name, must also stand where the reference has its mask. Words that the reference has
    written out stay in the response too.

    Args:
        catalogue: Of namesakes, the one that a title without a year stands for comes first.
    """

    def __init__(self, catalogue: Sequence[Item]) -> None:
        self._titles = {item.id: item.title for item in catalogue}
        self._scanner = TitleScanner(map(bare_title, catalogue))
        self._namesakes: dict[str, list[Item]] = {}
        for item in catalogue:
            self._namesakes.setdefault(title_key(bare_title(item)), []).append(item)

    def masked(self, response: str, reference: str, targets: Collection[str]) -> Masked:
        """Mask a response's titles. `targets` are the reference's items.

        Both texts must have straight quotation marks and single spaces.
        """
        text = response.replace(MASK, _TAKEN * len(MASK))
        candidates = self._candidates(text, targets)
        if not candidates:
            return Masked(response, [], 0)
        masks_of_reference = set(_surroundings(reference))
        all_masked = replaced(text, ((candidate, candidate.phrase.masked_like(reference)) for candidate in candidates))
        named, masked = [], []
        for candidate, surroundings in zip(candidates, _surroundings(all_masked), strict=True):
            is_in_place = candidate.is_target and surroundings in masks_of_reference
            if is_in_place or candidate.is_firm:
                named.append(candidate.item)
            if is_in_place or (candidate.is_firm and not _has(reference, response[candidate.start : candidate.end])):
                masked.append((candidate, candidate.phrase.masked_like(reference)))
        return Masked(replaced(response, masked), named, len(masked))

    def _candidates(self, text: str, targets: Collection[str]) -> list[_Candidate]:
        """The phrases that may name an item, in order and without overlaps."""
        copied = list(self._copied_targets(text, targets))
        rest = replaced(text, ((candidate, _TAKEN * (candidate.end - candidate.start)) for candidate in copied))
        candidates: list[_Candidate] = []
        spelled = self._scanner.scan(rest, partial(self._candidate, rest, targets))
        for candidate in sorted([*copied, *spelled], key=lambda candidate: candidate.start):
            if not candidates or candidate.start >= candidates[-1].end:
                candidates.append(candidate)
        return candidates

    def _copied_targets(self, text: str, targets: Collection[str]) -> Iterator[_Candidate]:
        """The targets whose titles are there as in the catalogue, with their years, whatever they touch."""
        titles = {self._titles.get(id, ""): id for id in targets}
        dated = [title for title in titles if without_year(title) not in (title, "") and title in text]
        if not dated:
            return
        taken_to = 0
        for match in re.finditer("|".join(map(re.escape, sorted(dated, key=len, reverse=True))), text):
            phrase = Phrase.at(text, match.start(), match.start() + len(without_year(match[0])))
            if phrase.start >= taken_to:
                taken_to = phrase.end
                yield _Candidate(phrase, titles[match[0]], is_firm=True, is_target=True)

    def _candidate(self, text: str, targets: Collection[str], start: int, end: int) -> _Candidate | None:
        spelled = text[start:end]
        namesakes = self._namesakes[title_key(spelled)]
        namesakes = sorted(namesakes, key=lambda item: words(bare_title(item)) != words(spelled))
        title = bare_title(namesakes[0])
        if _TAKEN in spelled or (_SENTENCE_END.search(spelled) and not _SENTENCE_END.search(title)):
            return None
        signs = _SIGNS_AT_END.findall(title)[0]  # as in "Airplane!"
        phrase = Phrase.at(text, start, end + len(signs) if text.startswith(signs, end) else end)
        if ARTICLE.match(spelled) and not ARTICLE.match(title) and not phrase.opening:
            return None  # the article belongs to the sentence
        if phrase.year:
            item = _of_year(namesakes, phrase.year)
            if item is None:
                return None
            is_firm = year_of(item) == phrase.year or not phrase.follows_a_name
            return _Candidate(phrase, item.id, is_firm, is_target=item.id in targets)
        is_target = any(item.id in targets for item in namesakes)
        if phrase.opening:
            is_firm = not spelled.islower() or (is_target and not phrase.is_one_word)
        else:
            is_name = phrase.is_written_as_a_title or (is_target and not phrase.may_be_a_plain_word)
            is_firm = is_name and not phrase.is_part_of_a_name
        return _Candidate(phrase, namesakes[0].id, is_firm, is_target) if is_firm or is_target else None


def _of_year(namesakes: Sequence[Item], year: int) -> Item | None:
    """The nearest in time, or else one that has no year."""
    years_off = {item.id: abs(released - year) for item in namesakes if (released := year_of(item))}
    near = [item for item in namesakes if years_off.get(item.id, 0) <= MOST_YEARS_OFF]
    return min(near, key=lambda item: years_off.get(item.id, MOST_YEARS_OFF + 1), default=None)


def _surroundings(text: str) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """For each mask, the words before it and the words after it."""
    tokens = [token.lower() for token in _TOKEN.findall(text)]
    return [
        (tuple(tokens[max(place - _NEIGHBOURS, 0) : place]), tuple(tokens[place + 1 : place + 1 + _NEIGHBOURS]))
        for place, token in enumerate(tokens)
        if token == MASK
    ]


def _has(reference: str, written: str) -> bool:
    """Whether the reference has these words. The case of a single word counts, since "up" is not "Up"."""
    if " " in written:
        reference, written = reference.lower(), written.lower()
    return written in reference and re.search(whole_word(re.escape(written), reference), reference) is not None
