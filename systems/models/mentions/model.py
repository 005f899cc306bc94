"""Logistic regressions in a chain: new values, the topic of turns, mentions and keys, and then candidate values."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

from typing_extensions import TypedDict

from ....datasets import Query, TrainingData
from .classifier import Features, chances
from .features import Reading, candidate_features, key_features, mention_features, turn_features
from .finder import Finder, Span, likely_spans
from .settings import MentionsSettings
from .spotting import NEW, Mention, Spotter
from .text import Pair, Text
from .vocabulary import Vocabulary


class Learned(TypedDict):
    """All that prediction needs besides the filter space and the catalogue, as JSON values."""

    vocabulary: Vocabulary
    finder: dict[str, list[dict[str, float]]]
    topic: dict[str, float]
    mention: dict[str, float]
    key: dict[str, float]
    candidate: dict[str, float]


class Model:
    def __init__(self, settings: MentionsSettings, data: TrainingData, learned: Learned) -> None:
        self._threshold, self._learned = settings.threshold, learned
        self._spotter = Spotter(data, learned["vocabulary"])
        self._finder = Finder(learned["finder"])

    def chances(self, query: Query) -> dict[Pair, float]:
        """For each value that the dialogue may mean, the chance that it is one of the final filters."""
        learned, reading = self._learned, self._read(query)
        topic = chances(learned["topic"], topic_cases(reading))
        mentions = chances(learned["mention"], mention_cases(reading, topic))
        keys = chances(learned["key"], key_cases(reading, topic))
        candidates = candidate_cases(reading, mentions, keys)
        return dict(zip(candidates, chances(learned["candidate"], [*candidates.values()]), strict=True))

    def choose(self, by_pair: Mapping[Pair, float]) -> dict[Pair, float]:
        """The filters that pass the threshold. A key that takes one value gets its likeliest."""
        chosen: dict[Pair, float] = {}
        for chance, pair in sorted(((chance, pair) for pair, chance in by_pair.items()), reverse=True):
            free = pair[0] in self._spotter.several or all(key != pair[0] for key, _ in chosen)
            if free and chance >= self._threshold:
                chosen[pair] = chance
        return chosen

    def naming_turns(self, query: Query, pairs: Collection[Pair]) -> set[int]:
        """The numbers of the turns in which any of the pairs may be meant."""
        return {mention.turn for mention in self._read(query).mentions if mention.pair in pairs}

    def _read(self, query: Query) -> Reading:
        turns = list(map(Text.of, query.turns))
        spans = likely_spans(list(self._learned["finder"]), turns, self._finder.word_chances(turns))
        return read(self._spotter, turns, self._spotter(turns), spans)


def read(spotter: Spotter, turns: Sequence[Text], spotted: Sequence[Mention], spans: Mapping[Span, float]) -> Reading:
    """The dialogue with the mentions of listed values, and one for each of the finder's spans that is none of those."""
    taken = {Span(mention.pair[0], *mention[1:4]) for mention in spotted if mention.how == "exact"}
    mentions = list(spotted)
    for key, turn, start, end in (span for span in spans if span not in taken):
        if value := spotter.as_listed(key, turns[turn].quote(start, end)):
            mentions += spotter.with_implied(Mention((key, value), turn, start, end, NEW))
    return Reading(turns, mentions, spans, spotter)


def topic_cases(reading: Reading) -> list[Features]:
    return [turn_features(reading, turn) for turn in range(len(reading.turns))]


def mention_cases(reading: Reading, topic: Sequence[float]) -> list[Features]:
    return [mention_features(reading, mention, topic) for mention in reading.mentions]


def key_cases(reading: Reading, topic: Sequence[float]) -> list[Features]:
    return [key_features(reading, turn, key, topic) for turn, key in slots(reading)]


def slots(reading: Reading) -> Iterator[tuple[int, str]]:
    """Each of the customer's turns with each key."""
    return product((place for place, turn in enumerate(reading.turns) if turn.by_customer), reading.spotter.values)


def candidate_cases(reading: Reading, mentions: Sequence[float], keys: Sequence[float]) -> dict[Pair, Features]:
    """`mentions` and `keys` are the chances of the mentions and the slots."""
    return candidate_features(
        reading, dict(zip(reading.mentions, mentions, strict=True)), dict(zip(slots(reading), keys, strict=True))
    )
