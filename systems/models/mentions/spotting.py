"""Finds the places in a dialogue where a value of the filter space may be meant."""

from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from thefuzz import fuzz

from ....datasets import TrainingData
from ....datasets.filters import expand
from ....datasets.values import EXCLUDES, comparable, normal_filters
from . import numbers
from .text import SHORTEST_WORD, Pair, Text, joined, words
from .vocabulary import Vocabulary, is_flag

_ALIKE = 83
"""The lowest `fuzz.ratio` of a misspelled value in a turn."""
_LONGEST_ENDING = 3
"""In letters, as -ing has."""
_WORD_LENGTH = 5
"""Only a value with more letters may be misspelled, and it may be written as one word for each so many."""
NEW, EXCLUDED = "new", "excluded"
DERIVED = ("earlier", "later", EXCLUDED, numbers.RANGE, *numbers.SIGNS.values())
"""The ways in which a value can stand to the one that is written."""


class Mention(NamedTuple):
    pair: Pair
    turn: int
    start: int
    end: int
    how: str
    """`exact`, `alike`, `part` of a name, `new`, a `cue` for the key, or how the value stands to the one written."""


def _digits(text: str) -> list[str]:
    return list(filter(str.isdigit, text))


def _items_by_name(data: TrainingData, open_keys: Container[str]) -> dict[Pair, list[set[Pair]]]:
    """For each value of an open key that is an item's title, those items' values of the keys that list theirs."""
    keys = data.space.by_name
    by_name: dict[Pair, list[set[Pair]]] = {}
    for item in data.catalogue:
        pairs = {(key, value) for key, value, _ in normal_filters(item.attributes, keys) if key in keys}
        listed = {(key, value) for key, value in pairs if not keys[key].open and value in keys[key].values}
        for key, value in pairs:
            if key in open_keys and joined(value) == joined(item.title):
                by_name.setdefault((key, value), []).append(listed)
    return by_name


class Spotter:
    def __init__(self, data: TrainingData, vocabulary: Vocabulary) -> None:
        keys = data.space.keys
        self.values, self.several = vocabulary["values"], set(vocabulary["several"])
        self.open = {key.name for key in keys if key.is_free_text}
        flags = {key.name for key in keys if is_flag(key)}
        self.items = _items_by_name(data, self.open)
        self._numbers = [key for key in keys if key.type == "number"]
        self._exact = {key.name for key in keys if key.type == "exact"}
        self._texts = {key.name for key in keys if key.type == "text"}
        self._excluding = vocabulary["excluding"]
        self._cues = {key: set(cues) for key, cues in vocabulary["cues"].items()}
        listed = [(key, value) for key, values in self.values.items() if key not in flags for value in values]
        self._spelled = {(key, comparable(value)): value for key, value in reversed(listed)}
        self._written: dict[str, list[tuple[Pair, str]]] = {}
        for pair in listed:
            self._written.setdefault(joined(pair[1])[:2], []).append((pair, joined(pair[1])))
        self._longest = 1 + max((len(words(value)) for _, value in listed), default=0)
        self._parts = self._distinctive_words(set(vocabulary["common"]))
        self._matches = lru_cache(maxsize=2**16)(self._match)

    def __call__(self, turns: Sequence[Text], unknown: Container[Pair] = ()) -> list[Mention]:
        """The mentions of listed values, except of those in `unknown`."""
        mentions: list[Mention] = []
        for turn, text in enumerate(turns):
            for mention in self._literal(turn, text.words, unknown):
                mentions += self.with_implied(self._as_written(mention, text))
            for key in self._numbers:
                spans = numbers.spans(text.words, key)
                mentions += [Mention((key.name, value), turn, start, end, how) for value, start, end, how in spans]
            for place, word in enumerate(text.words):
                keys = (key for key, cues in self._cues.items() if word in cues)
                mentions += [Mention((k, v), turn, place, place + 1, "cue") for k in keys for v in self.values[k]]
        return mentions

    def as_listed(self, key: str, text: str) -> str | None:
        """The text as a value of an open key, spelled as its list has it if it is there. None if it is no value."""
        value = next((pair.value for pair in expand({key: text.replace("|", " ")})), None)
        return value and self._spelled.get((key, comparable(value)), value)

    def _as_written(self, mention: Mention, text: Text) -> Mention:
        """A `text` key's value is scored letter by letter, so `six pm` must not become the listed `6 pm`."""
        key, listed = mention.pair
        if key not in self._texts or mention.how != "exact":
            return mention
        written = self.as_listed(key, text.quote(mention.start, mention.end)) or listed
        return mention if _digits(written) == _digits(listed) else mention._replace(pair=(key, written))

    def _literal(self, turn: int, turn_words: Sequence[str], unknown: Container[Pair]) -> Iterator[Mention]:
        """Of overlapping matches for one key, the best."""
        matches = [
            (ratio, end - start, Mention(pair, turn, start, end, how))
            for start in range(len(turn_words))
            for end in range(start + 1, min(start + self._longest, len(turn_words)) + 1)
            for pair, ratio, how in self._matches("".join(turn_words[start:end]), end - start)
            if pair not in unknown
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
                is_inflected = length == 1 and has_ending and len(value) >= SHORTEST_WORD
                may_be_misspelled = len(value) > _WORD_LENGTH and length <= len(value) / _WORD_LENGTH
                if is_inflected or (may_be_misspelled and fuzz.ratio(span, value) >= _ALIKE):
                    matches.append((pair, fuzz.ratio(span, value), "alike"))
        return matches

    def with_implied(self, mention: Mention) -> Iterator[Mention]:
        """The mention, and the values that it may ask for without naming them, as "not Linux" and "16GB or more" do."""
        yield mention
        key, value = mention.pair
        if key in self._excluding:
            yield mention._replace(pair=(key, EXCLUDES + value), how=EXCLUDED)
        elif key in self.several - self.open:
            values = self.values[key]
            for other in values:
                if other != value:
                    how = "later" if values.index(other) > values.index(value) else "earlier"
                    yield mention._replace(pair=(key, other), how=how)

    def _distinctive_words(self, common: Container[str]) -> dict[str, Pair]:
        """A word that only one name has stands for it, unless it is common."""
        owners: dict[str, set[Pair]] = {}
        for key, values in self.values.items():
            for word, value in ((word, name) for name in values for word in words(name) if len(word) >= SHORTEST_WORD):
                owners.setdefault(word, set()).add((key, value))
        rare = {word: pairs for word, pairs in owners.items() if word not in common}
        return {word: min(pairs) for word, pairs in rare.items() if len(pairs) == 1 and min(pairs)[0] in self.open}
