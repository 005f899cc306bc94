"""Finds the places in a dialogue where a value of the filter space may be meant."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from thefuzz import fuzz

from ....datasets import Filter, FilterExample, TrainingData, filter_examples
from ....datasets.filters import YES_OR_NO, grouped
from ....datasets.states import states
from ....datasets.text import NUMBER_WORDS, spaced
from ....datasets.values import EXCLUDES, read_value
from ....metrics.filters.agreement import same_value
from . import numbers

Pair = tuple[str, str]
"""(key, value)."""

_DIGITS = {word: str(number) for number, word in enumerate(NUMBER_WORDS)}
_ALIKE, _SAME_NAME = 83, 75
"""The lowest `fuzz.ratio` of a misspelled value in a turn, and of a label's spelling of a listed name."""
_SHORTEST_WORD, _LONGEST_ENDING = 4, 3
"""In letters: of a word that may be inflected or stand for a name, and of an ending such as -ing."""
_WORD_LENGTH = 5
"""Only a value with more letters may be misspelled, and it may be written as one word for each so many."""
_CUE_COUNT, _CUE_SHARE = 3, 0.7
"""A word is a cue for a key if it sets the key this often, and in this share of its uses."""
_COMMON_SHARE, _NEVER_COMMON = 0.15, 2
"""A word in more than this share and this number of the labelled dialogues stands for no name."""
EXCLUDED = "excluded"
DERIVED = ("earlier", "later", EXCLUDED, numbers.RANGE, *numbers.SIGNS.values())
"""The ways in which a value can stand to the one that is written."""


class Mention(NamedTuple):
    pair: Pair
    turn: int
    start: int
    end: int
    how: str
    """`exact`, `alike`, `part` of a name, a `cue` for a yes-or-no key, or how the value stands to the one written."""


@lru_cache(maxsize=2**14)
def words(text: str) -> tuple[str, ...]:
    return tuple(_DIGITS.get(word, word) for word in re.findall(r"\d+(?:[:.]\d+)+|\w+|[?.,]", spaced(text).lower()))


def _digits(text: str) -> list[str]:
    return list(filter(str.isdigit, text))


def _joined(value: str) -> str:
    return "".join(word for word in words(value) if word[0].isalnum())


class Spotter:
    def __init__(self, data: TrainingData) -> None:
        pool = filter_examples(data.train)
        labelled = [pair for example in pool for pair in example.answer.filters]
        self._keys = data.space.by_name
        self._numbers = [key for key in data.space.keys if key.type == "number"]
        self.values = {key.name: [] if key.type == "number" else list(key.values) for key in data.space.keys}
        self.open = {key.name for key in data.space.keys if key.is_free_text}
        self._exact = {key.name for key in data.space.keys if key.type == "exact"}
        self._excluding = {pair.key for pair in labelled if pair.value.startswith(EXCLUDES)}
        for item in data.catalogue:
            for attribute in item.attributes:
                self._add_open_value(attribute.key, attribute.value)
        for label in labelled:
            self._add_open_value(*self.known(label))
        several = Counter(k for e in pool for k, values in grouped(e.answer.filters).items() if len(values) > 1)
        self.several = {key for key, count in several.items() if count > 1}
        """The keys that take more than one value at a time."""

        flags = {key for key, values in self.values.items() if values and {*values} <= YES_OR_NO}
        self._cues = {key: {*words(key), *self._learned_cues(key, pool)} for key in sorted(flags)}
        self._written: dict[str, list[tuple[Pair, str]]] = {}
        for pair in ((key, value) for key, values in self.values.items() if key not in flags for value in values):
            self._written.setdefault(_joined(pair[1])[:2], []).append((pair, _joined(pair[1])))
        self._longest = 1 + max((len(words(value)) for values in self.values.values() for value in values), default=0)
        self._parts = self._distinctive_words(pool)
        self._matches = lru_cache(maxsize=2**16)(self._match)

    def _add_open_value(self, key: str, value: str) -> None:
        value = value.removeprefix(EXCLUDES)
        if key in self.open and value not in self.values[key]:
            self.values[key].append(value)

    def known(self, pair: Filter) -> Pair:
        """A label's pair, with the value spelled as the filter space or the catalogue has it."""
        key, listed = self._keys[pair.key], self.values[pair.key]
        excluded, text, _ = read_value(pair.value, key)
        if text in listed:
            return pair.key, pair.value
        if key.type == "name":
            ratios = {value: fuzz.ratio(_joined(value), _joined(text)) for value in listed}
            best = max((value for value in ratios if ratios[value] >= _SAME_NAME), key=ratios.__getitem__, default=None)
        else:
            best = next((value for value in listed if same_value(value, text, key)), None)
        if not best:
            return pair.key, pair.value
        return pair.key, EXCLUDES + best if excluded else best

    def __call__(self, turns: Sequence[Sequence[str]]) -> list[Mention]:
        mentions = []
        for turn, turn_words in enumerate(turns):
            written = list(self._literal(turn, turn_words))
            mentions += written + [other for mention in written for other in self._implied(mention)]
            for key in self._numbers:
                spans = numbers.spans(turn_words, key)
                mentions += [Mention((key.name, value), turn, start, end, how) for value, start, end, how in spans]
            for place, word in enumerate(turn_words):
                keys = (key for key, cues in self._cues.items() if word in cues)
                mentions += [Mention((k, v), turn, place, place + 1, "cue") for k in keys for v in self.values[k]]
        return mentions

    def _literal(self, turn: int, turn_words: Sequence[str]) -> Iterator[Mention]:
        """Of overlapping matches for one key, the best."""
        matches = [
            (ratio, end - start, Mention(pair, turn, start, end, how))
            for start in range(len(turn_words))
            for end in range(start + 1, min(start + self._longest, len(turn_words)) + 1)
            for pair, ratio, how in self._matches("".join(turn_words[start:end]), end - start)
        ]
        taken: set[tuple[str, int]] = set()
        for *_, mention in sorted(matches, reverse=True):
            places = {(mention.pair[0], place) for place in range(mention.start, mention.end)}
            if not places & taken:
                taken |= places
                yield mention

    def _match(self, span: str, length: int) -> list[tuple[Pair, int, str]]:
        matches = [(self._parts[span], 0, "part")] if span in self._parts else []
        for pair, value in self._written.get(span[:2], ()):
            if span == value:
                matches.append((pair, 100, "exact"))
            elif pair[0] in self._exact:
                continue
            elif abs(len(span) - len(value)) <= _LONGEST_ENDING + len(value) // 4 and _digits(span) == _digits(value):
                has_ending = span.startswith(value) and len(span) - len(value) <= _LONGEST_ENDING
                is_inflected = length == 1 and has_ending and len(value) >= _SHORTEST_WORD
                may_be_misspelled = len(value) > _WORD_LENGTH and length <= len(value) / _WORD_LENGTH
                if is_inflected or (may_be_misspelled and fuzz.ratio(span, value) >= _ALIKE):
                    matches.append((pair, fuzz.ratio(span, value), "alike"))
        return matches

    def _implied(self, mention: Mention) -> Iterator[Mention]:
        """The values that a mention may ask for without naming them, as "not Linux" and "16GB or more" do."""
        key, value = mention.pair
        if key in self._excluding:
            yield mention._replace(pair=(key, EXCLUDES + value), how=EXCLUDED)
        elif key in self.several - self.open:
            values = self.values[key]
            for other in values:
                if other != value:
                    how = "later" if values.index(other) > values.index(value) else "earlier"
                    yield mention._replace(pair=(key, other), how=how)

    def _learned_cues(self, key: str, pool: Sequence[FilterExample]) -> list[str]:
        """The words that usually give the key its first value, in turns that do not name it."""
        usage, setting = Counter[str](), Counter[str]()
        for example in pool:
            customer_turns = (turn for turn in example.query.turns if turn.speaker == "seeker")
            for turn, state in zip(customer_turns, states(example), strict=False):
                used = set() if {*words(key)} <= {*words(turn.text)} else {*words(turn.text)}
                usage.update(used)
                if key in grouped(state):
                    setting.update(used)
                    break
        return [word for word, count in setting.items() if count >= _CUE_COUNT and count >= _CUE_SHARE * usage[word]]

    def _distinctive_words(self, pool: Sequence[FilterExample]) -> dict[str, Pair]:
        """A word that only one name has stands for it, unless the pool uses that word all the time."""
        owners: dict[str, set[Pair]] = {}
        for key, values in self.values.items():
            for word, value in ((word, name) for name in values for word in words(name) if len(word) >= _SHORTEST_WORD):
                owners.setdefault(word, set()).add((key, value))
        usage = Counter(word for e in pool for word in {w for turn in e.query.turns for w in words(turn.text)})
        most_uses = max(_COMMON_SHARE * len(pool), _NEVER_COMMON)
        rare = {word: pairs for word, pairs in owners.items() if usage[word] <= most_uses}
        return {word: min(pairs) for word, pairs in rare.items() if len(pairs) == 1 and min(pairs)[0] in self.open}
