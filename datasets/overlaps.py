"""Finds dialogues that are in two splits: copies, near copies, and those that share their opening.

The time is proportional to the data. Openings are compared through a tree of all dialogues' turns, and near copies
through a few hashes of each dialogue.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, combinations, count
from typing import NamedTuple

from ..core.errors import some
from ..core.memory import uncollected
from .model import Dialogue, Split
from .text import spaced

_MOST_CONTEXTS = 3
"""A turn that is found in more contexts is a stock phrase, such as a greeting. Its words are no evidence."""
_GREETING_TURNS, _GREETING_WORDS = 3, 3
"""A dialogue of no more turns and words of its own, with no item or filter, is only an exchange of greetings."""
_WORDS_OF_A_WHOLE, _WORDS_OF_A_PART = 8, 25
"""The words of its own that a shared opening needs: if one of the two dialogues ends there, and if both go on."""
_NEAR = 0.7
"""The lowest Jaccard similarity of a near copy's runs of three words."""
_FEWEST_RUNS = 15
_SKETCH, _SHARED_IN_SKETCH = 12, 3
"""A dialogue is indexed by so many of its runs, and compared with those that share so many of them."""
_DIALOGUES_FOR_A_RUN, _MOST_COMPARED = 16, 3
"""These bound the work for one dialogue, however alike the others are."""

_SENTENCES = {
    "copy": "{dialogues} in {second} and, word for word, in {first} too.",
    "opening": "{dialogues} in {second} and the opening of a longer dialogue in {first}.",
    "sequel": "{dialogues} in {second} and the continuation of a shorter dialogue in {first}.",
    "near": "{dialogues} in {second} and, but for a few words, in {first} too.",
    "fork": "{dialogues} in {second} with the same long opening as a dialogue in {first}.",
    "namesake": "{ids} in both {first} and {second}, with other words.",
}

Words = tuple[int, ...]
"""A turn's words by number, whatever their case and the signs between them."""


class _Indexed(NamedTuple):
    dialogue: Dialogue
    turns: list[Words]
    openings: list[int]
    """A number for its first turn, for its first two turns, and so on. Equal openings have equal numbers."""


@uncollected()
def overlaps(splits: Mapping[Split, Sequence[Dialogue]]) -> list[str]:
    """A sentence for each pair of splits and each way in which the second has dialogues of the first."""
    filled = {split: dialogues for split, dialogues in splits.items() if dialogues}
    if len(filled) < 2:
        return []
    corpus = _Corpus(filled)
    sentences = []
    for first, second in combinations(filled, 2):
        earlier = _Split(corpus, corpus.splits[first])
        ids_by_kind: dict[str | None, list[str]] = defaultdict(list)
        for indexed in corpus.splits[second]:
            ids_by_kind[earlier.overlap(indexed)].append(indexed.dialogue.id)
        for kind, sentence in _SENTENCES.items():
            if ids := ids_by_kind[kind]:
                subjects = {"dialogues": some(ids, "dialogue"), "ids": some(ids, "dialogue id")}
                sentences.append(sentence.format(first=first, second=second, **subjects))
    return sentences


def tells_of_leak(note: str, split: str) -> bool:
    """Whether a note on a dataset is a sentence of `overlaps` which says that training has some of the split's text."""
    sentences = (sentence for kind, sentence in _SENTENCES.items() if kind != "namesake")
    return note.endswith(tuple(sentence.format(dialogues="", first="train", second=split) for sentence in sentences))


class _Corpus:
    def __init__(self, splits: Mapping[Split, Sequence[Dialogue]]) -> None:
        self._words: dict[str, int] = defaultdict(count().__next__)
        self._openings: dict[tuple[int, Words], int] = defaultdict(count().__next__)
        self.splits = {split: list(map(self._indexed, dialogues)) for split, dialogues in splits.items()}
        # A turn's context is all up to the turn after it. So copies and cuts of one dialogue add next to none.
        contexts = {
            (turn, context)
            for _, turns, openings in chain.from_iterable(self.splits.values())
            for turn, context in zip(turns, [*openings[1:], *openings[-1:]], strict=True)
        }
        uses = Counter(turn for turn, _ in contexts)
        self._stock = {turn for turn, times in uses.items() if times > _MOST_CONTEXTS}
        self._sketches: dict[int, list[int]] = {}

    def _indexed(self, dialogue: Dialogue) -> _Indexed:
        texts = (spaced(turn.text.casefold()) for turn in dialogue.turns)
        turns = [tuple(map(self._words.__getitem__, re.findall(r"\w+", text) or [text])) for text in texts]
        openings = [-1]
        for turn in turns:
            openings.append(self._openings[openings[-1], turn])
        return _Indexed(dialogue, turns, openings[1:])

    def own_words(self, turns: Sequence[Words]) -> list[int]:
        """The words of the turns that are no stock phrases."""
        return list(chain.from_iterable(turn for turn in turns if turn not in self._stock))

    def runs(self, indexed: _Indexed) -> set[int]:
        """A hash of each run of three words. Python hashes numbers alike in every process."""
        words = self.own_words(indexed.turns)
        return set(map(hash, zip(words, words[1:], words[2:], strict=False)))

    def sketch(self, indexed: _Indexed) -> list[int]:
        """The lowest of its `runs`, most of which a near copy has too. A short dialogue has none."""
        whole = indexed.openings[-1]
        if whole not in self._sketches:
            runs = self.runs(indexed)
            self._sketches[whole] = sorted(runs)[:_SKETCH] if len(runs) >= _FEWEST_RUNS else []
        return self._sketches[whole]


class _Split:
    """One split, in which the dialogues of another are looked up."""

    def __init__(self, corpus: _Corpus, dialogues: Sequence[_Indexed]) -> None:
        self._corpus = corpus
        self._by_id = {indexed.dialogue.id: indexed for indexed in dialogues}
        self._wholes = {indexed.openings[-1]: indexed for indexed in dialogues}
        self._openings = {opening for indexed in dialogues for opening in indexed.openings}
        self._by_run: dict[int, list[int]] = defaultdict(list)
        for whole, indexed in self._wholes.items():
            for run in corpus.sketch(indexed):
                self._by_run[run].append(whole)

    def overlap(self, other: _Indexed) -> str | None:
        """The key in `_SENTENCES` of the closest way in which this split has the dialogue."""
        shared = [opening for opening in other.openings if opening in self._openings]
        is_contained = len(shared) == len(other.openings)
        words = len(self._corpus.own_words(other.turns[: len(shared)]))
        namesake = self._by_id.get(other.dialogue.id)
        if other.openings[-1] in self._wholes:
            return "copy" if namesake or not _is_only_greetings(other.dialogue, words) else None
        if is_contained and (words >= _WORDS_OF_A_WHOLE or (namesake and shared[-1] in namesake.openings)):
            return "opening"
        ends = [length for length, opening in enumerate(shared, start=1) if opening in self._wholes]
        has_shorter = ends and len(self._corpus.own_words(other.turns[: ends[-1]])) >= _WORDS_OF_A_WHOLE
        if has_shorter or (namesake and namesake.openings[-1] in shared):
            return "sequel"
        if self._has_near_copy(other):
            return "near"
        if len(shared) > 1 and words >= _WORDS_OF_A_PART:
            return "fork"
        return "namesake" if namesake else None

    def _has_near_copy(self, other: _Indexed) -> bool:
        listed = (self._by_run.get(run, ()) for run in self._corpus.sketch(other))
        shared = Counter(chain.from_iterable(wholes[:_DIALOGUES_FOR_A_RUN] for wholes in listed))
        for whole in heapq.nlargest(_MOST_COMPARED, shared, key=shared.__getitem__):
            if shared[whole] >= _SHARED_IN_SKETCH:
                ours, theirs = self._corpus.runs(self._wholes[whole]), self._corpus.runs(other)
                if len(ours & theirs) >= _NEAR * len(ours | theirs):
                    return True
        return False


def _is_only_greetings(dialogue: Dialogue, own_words: int) -> bool:
    has_label = any(turn.items for turn in dialogue.turns) or (dialogue.preferences and dialogue.preferences.filters)
    return not has_label and len(dialogue.turns) <= _GREETING_TURNS and own_words <= _GREETING_WORDS
