"""Logistic regressions in a chain: the topic of turns, then mentions and keys, then candidate values."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ....datasets import FilterExample, Query, TrainingData, filter_examples
from ....datasets.states import states
from .features import Features, Reading, candidate_features, key_features, mention_features, turn_features
from .settings import MentionsSettings
from .spotting import Pair, Spotter, words

Labelled = list[tuple[Features, bool | None]]
"""One dialogue's cases. A case labelled None is scored, and not learned from."""
_ONE_CLASS_LOGIT = 3
"""Where all labels agree, no regression can be fitted. Their class then gets a chance of 95%."""


class Classifier:
    """A logistic regression. `held_out` has its cross-validated chances, for the next in the chain to learn from."""

    def __init__(self, dialogues: Sequence[Labelled], strength: float, folds: int) -> None:
        cases = [(number % folds, *case) for number, dialogue in enumerate(dialogues) for case in dialogue]
        fold = np.array([case[0] for case in cases])
        label = np.array([-1 if case[2] is None else case[2] for case in cases], int)
        vectoriser = DictVectorizer()
        x = vectoriser.fit_transform([case[1] | {"": 1.0} for case in cases] or [{"": 1.0}])[: len(cases)]
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)

        def fitted(rows: np.ndarray) -> np.ndarray:
            weights = np.zeros(x.shape[1])
            if len({*label[rows]}) < 2:
                weights[0] = _ONE_CLASS_LOGIT if label[rows].any() else -_ONE_CLASS_LOGIT
                return weights
            model = LogisticRegression(C=strength, solver="liblinear", fit_intercept=False, random_state=0)
            with threadpool_limits(1):  # threads slow such short vectors down
                return np.asarray(model.fit(x[rows], label[rows]).coef_[0])

        self._weights = dict(zip(vectoriser.feature_names_, fitted(label >= 0).tolist(), strict=True))
        logits = np.zeros(len(cases))
        for part in range(folds):
            logits[fold == part] = x[fold == part] @ fitted((fold != part) & (label >= 0))
        ends = np.cumsum([len(dialogue) for dialogue in dialogues], dtype=int)
        self.held_out = [part.tolist() for part in np.split(_sigmoid(logits), ends)[:-1]]

    def __call__(self, cases: Sequence[Features]) -> list[float]:
        logits = [sum(self._weights.get(name, 0.0) * value for name, value in case.items()) for case in cases]
        return list(_sigmoid(np.array(logits) + self._weights[""]).tolist())


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


class _Truth(NamedTuple):
    before: list[set[Pair]]
    after: list[set[Pair]]
    """For each turn, the filters around the customer's turn that it is or that answers it."""
    final: set[Pair]

    def sets(self, turn: int, pair: Pair) -> bool | None:
        """A value that is already held teaches nothing."""
        return None if pair in self.before[turn] & self.after[turn] else pair in self.after[turn]

    def changed(self, turn: int) -> set[str]:
        return {key for key, _ in self.after[turn] - self.before[turn]}


class HeldOut(NamedTuple):
    """A labelled dialogue, with the chances that classifiers which did not learn from it give."""

    query: Query
    chances: dict[Pair, float]
    final: set[Pair]


class Model:
    def __init__(self, settings: MentionsSettings, data: TrainingData, seed: int) -> None:
        self._settings, self._spotter = settings, Spotter(data)
        pool = filter_examples(data.train)
        random.Random(seed).shuffle(pool)
        known = [(self._read(example.query), self._truth(example)) for example in pool]

        def fit(dialogues: Sequence[Labelled], strength: float) -> Classifier:
            return Classifier(dialogues, strength, settings.folds)

        self._topic = fit([self._topical(*dialogue) for dialogue in known], settings.topic)
        with_topic = list(zip(known, self._topic.held_out, strict=True))
        self._mention = fit(
            [
                [(mention_features(reading, m, topic), truth.sets(m.turn, m.pair)) for m in reading.mentions]
                for (reading, truth), topic in with_topic
            ],
            settings.mention,
        )
        self._key = fit(
            [
                [(key_features(reading, t, key, topic), key in truth.changed(t)) for t, key in self._slots(reading)]
                for (reading, truth), topic in with_topic
            ],
            settings.key,
        )
        scored = zip(known, self._mention.held_out, self._key.held_out, strict=True)
        candidates = [self._candidates(reading, *chances) for (reading, _), *chances in scored]
        self._candidate = fit(
            [
                [(features, pair in truth.final) for pair, features in by_pair.items()]
                for by_pair, (_, truth) in zip(candidates, known, strict=True)
            ],
            settings.candidate,
        )
        held_out = zip(pool, candidates, self._candidate.held_out, known, strict=True)
        self.held_out = [
            HeldOut(example.query, dict(zip(pairs, chances, strict=True)), truth.final)
            for example, pairs, chances, (_, truth) in held_out
        ]

    def chances(self, query: Query) -> dict[Pair, float]:
        """For each value that the dialogue may mean, the chance that it is one of the final filters."""
        reading = self._read(query)
        topic = self._topic([turn_features(reading, turn) for turn in range(len(reading.turns))])
        candidates = self._candidates(
            reading,
            self._mention([mention_features(reading, mention, topic) for mention in reading.mentions]),
            self._key([key_features(reading, turn, key, topic) for turn, key in self._slots(reading)]),
        )
        return dict(zip(candidates, self._candidate([*candidates.values()]), strict=True))

    def choose(self, chances: Mapping[Pair, float]) -> dict[Pair, float]:
        """The filters that pass the threshold. A key that takes one value gets its likeliest."""
        chosen: dict[Pair, float] = {}
        for chance, pair in sorted(((chance, pair) for pair, chance in chances.items()), reverse=True):
            free = pair[0] in self._spotter.several or all(key != pair[0] for key, _ in chosen)
            if free and chance >= self._settings.threshold:
                chosen[pair] = chance
        return chosen

    def naming_turns(self, query: Query, pairs: Collection[Pair]) -> set[int]:
        """The numbers of the turns in which any of the pairs may be meant."""
        return {mention.turn for mention in self._read(query).mentions if mention.pair in pairs}

    def _read(self, query: Query) -> Reading:
        turns = [words(turn.text) for turn in query.turns]
        return Reading(turns, [turn.speaker == "seeker" for turn in query.turns], self._spotter(turns))

    def _truth(self, example: FilterExample) -> _Truth:
        held = [set(), *({*map(self._spotter.known, state)} for state in states(example))]
        turns = example.query.turns
        earlier = [sum(turn.speaker == "seeker" for turn in turns[:place]) for place in range(len(turns))]
        before, after = ([held[min(count + step, len(held) - 1)] for count in earlier] for step in (0, 1))
        return _Truth(before, after, {*map(self._spotter.known, example.answer.filters)})

    def _topical(self, reading: Reading, truth: _Truth) -> Labelled:
        """A turn is on topic if it sets a filter, and off it if it names values and none of them is held."""

        def label(turn: int) -> bool | None:
            named = {mention.pair for mention in reading.mentions if mention.turn == turn}
            if not reading.by_customer[turn]:
                return None
            if truth.changed(turn):
                return True
            return None if named & truth.after[turn] else False

        return [(turn_features(reading, turn), label(turn)) for turn in range(len(reading.turns))]

    def _slots(self, reading: Reading) -> Iterator[tuple[int, str]]:
        """Each of the customer's turns with each key."""
        turns = [turn for turn, is_customer in enumerate(reading.by_customer) if is_customer]
        return product(turns, self._spotter.values)

    def _candidates(self, reading: Reading, mentions: list[float], keys: list[float]) -> dict[Pair, Features]:
        chances = dict(zip(reading.mentions, mentions, strict=True))
        setting = dict(zip(self._slots(reading), keys, strict=True))
        pairs = sorted({mention.pair for mention in reading.mentions})
        return {pair: candidate_features(reading, pair, chances, setting) for pair in pairs}
