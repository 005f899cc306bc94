"""Fits the chain. Each classifier learns from the cross-validated chances of those before it."""

import json
import random
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ....core.stages import Stage
from ....datasets import Filter, FilterExample, TrainingData, filter_examples
from ....datasets.states import states
from ....metrics.filters.agreement import same_value
from ...base import Context
from .classifier import Cases, Features, Fitted, Label
from .features import Reading
from .finder import PARTS, Span, likely_spans, word_features
from .model import Learned, Model, candidate_cases, key_cases, mention_cases, read, slots, topic_cases
from .settings import MentionsSettings
from .spotting import Mention, Spotter
from .text import Pair, Text, words
from .vocabulary import learn_vocabulary, values_of_one_dialogue

HeldOut = dict[str, dict[Pair, float]]
"""By the ids of the labelled dialogues, the chances that classifiers give which did not learn from them."""

_FINDER_FOLDS = 3
"""Fewer than the others have, since it has a case for each word."""
_LEARNED, _HELD_OUT = "learned.json", "held-out.json"


def trained(settings: MentionsSettings, data: TrainingData, context: Context) -> tuple[Model, HeldOut]:
    """The model, from a stage of the cache."""

    def build(folder: Path) -> None:
        with threadpool_limits(1):  # threads slow such short vectors down
            learned, held_out = learn(settings, data, context.seed)
        listed = {id: [[*pair, chance] for pair, chance in chances.items()] for id, chances in held_out.items()}
        (folder / _LEARNED).write_text(json.dumps(learned), encoding="utf-8")
        (folder / _HELD_OUT).write_text(json.dumps(listed), encoding="utf-8")

    used = settings.model_dump(include=MentionsSettings.model_fields.keys() - {"threshold"})
    stage = Stage("mentions", 1, {"data": data.fingerprint, "settings": used, "seed": context.seed})
    folder = context.cache.get(stage, build)
    learned, listed = (json.loads((folder / name).read_bytes()) for name in (_LEARNED, _HELD_OUT))
    held_out = {id: {(key, value): chance for key, value, chance in rows} for id, rows in listed.items()}
    return Model(settings, data, learned), held_out


class _Truth(NamedTuple):
    before: list[set[Pair]]
    after: list[set[Pair]]
    """For each turn, the filters around the customer's turn that it is or that answers it."""
    final: set[Pair]

    def sets(self, turn: int, pair: Pair) -> Label:
        """A value that is already held teaches nothing."""
        return None if pair in self.before[turn] & self.after[turn] else pair in self.after[turn]

    def changed(self, turn: int) -> set[str]:
        return {key for key, _ in self.after[turn] - self.before[turn]}


def learn(settings: MentionsSettings, data: TrainingData, seed: int) -> tuple[Learned, HeldOut]:
    pool = filter_examples(data.train)
    random.Random(seed).shuffle(pool)
    vocabulary = learn_vocabulary(data)
    spotter = Spotter(data, vocabulary)
    texts = [list(map(Text.of, example.query.turns)) for example in pool]
    # A new dialogue's label is not at hand, so a value that only its own label lists must be found as a new one.
    own_values = values_of_one_dialogue(data, pool)
    spotted = [spotter(turns, unknown) for turns, unknown in zip(texts, own_values, strict=True)]
    finder, spans = _fit_finder(sorted(spotter.open), pool, texts, spotted, settings.finder)
    readings = [read(spotter, *dialogue) for dialogue in zip(texts, spotted, spans, strict=True)]
    truths = [_truth(example, reading, data) for example, reading in zip(pool, readings, strict=True)]

    def fit(cases: Sequence[Sequence[Features]], labels: Callable[..., list[Label]], strength: float) -> Fitted:
        return Cases(cases, settings.folds).fit(list(map(labels, readings, truths)), strength)

    topic = fit(list(map(topic_cases, readings)), _topic_labels, settings.topic)
    mention = fit(list(map(mention_cases, readings, topic.held_out)), _mention_labels, settings.mention)
    key = fit(list(map(key_cases, readings, topic.held_out)), _key_labels, settings.key)
    candidates = list(map(candidate_cases, readings, mention.held_out, key.held_out))
    is_final = [[pair in truth.final for pair in pairs] for pairs, truth in zip(candidates, truths, strict=True)]
    candidate = Cases([[*pairs.values()] for pairs in candidates], settings.folds).fit(is_final, settings.candidate)
    learned = Learned(
        vocabulary=vocabulary,
        finder=finder,
        topic=topic.weights,
        mention=mention.weights,
        key=key.weights,
        candidate=candidate.weights,
    )
    scored = zip(pool, candidates, candidate.held_out, strict=True)
    return learned, {example.query.id: dict(zip(pairs, chances, strict=True)) for example, pairs, chances in scored}


def is_in(pair: Pair, filters: Sequence[Filter], data: TrainingData) -> bool:
    """Whether scoring would count the pair as one of the filters."""
    ways = (way for key, value, spellings in filters if key == pair[0] for way in (value, *spellings))
    return any(same_value(pair[1], way, data.space.by_name[pair[0]]) for way in ways)


def _fit_finder(
    keys: Sequence[str],
    pool: Sequence[FilterExample],
    texts: Sequence[Sequence[Text]],
    spotted: Sequence[Sequence[Mention]],
    strength: float,
) -> tuple[dict[str, list[dict[str, float]]], list[dict[Span, float]]]:
    """The finder's weights, and the spans that it finds in each dialogue when that is held out."""
    if not keys:
        return {}, [{} for _ in pool]
    cases = Cases(list(map(word_features, texts)), _FINDER_FOLDS)
    fitted = {}
    for key in keys:
        labels = [_word_labels(key, *dialogue) for dialogue in zip(pool, texts, spotted, strict=True)]
        fitted[key] = [cases.fit([by_part[part] for by_part in labels], strength) for part in PARTS]
    spans = [
        likely_spans(keys, turns, np.array([[part.held_out[number] for part in fitted[key]] for key in keys]))
        for number, turns in enumerate(texts)
    ]
    return {key: [part.weights for part in parts] for key, parts in fitted.items()}, spans


def _word_labels(
    key: str, example: FilterExample, turns: Sequence[Text], spotted: Sequence[Mention]
) -> dict[str, list[Label]]:
    """The words that spell a value which the key ever has. Another listed value of the key teaches nothing."""
    pairs = (pair for state in (*states(example), example.answer.filters) for pair in state if pair.key == key)
    values = {spelled for pair in pairs for way in (pair.value, *pair.spellings) if (spelled := words(way))}
    labels: dict[str, list[Label]] = {part: [] for part in PARTS}
    for number, turn in enumerate(turns):
        listed = [m for m in spotted if m.turn == number and m.pair[0] == key and m.how == "exact"]
        unsure = {place for mention in listed for place in range(mention.start, mention.end)}
        places: dict[str, set[int]] = {part: set() for part in PARTS}
        for value in sorted(values, key=lambda value: (-len(value), value)):
            for start in range(len(turn.words)):
                if turn.words[start : start + len(value)] == value and start not in places["holds"]:
                    places["starts"].add(start)
                    places["holds"].update(range(start, start + len(value)))
                    places["ends"].add(start + len(value) - 1)
        unsure -= places["holds"]
        for part in PARTS:
            labels[part] += [None if place in unsure else place in places[part] for place in range(len(turn.words))]
    return labels


def _truth(example: FilterExample, reading: Reading, data: TrainingData) -> _Truth:
    written = {mention.pair for mention in reading.mentions if mention.pair[0] in reading.spotter.open}

    @cache
    def pairs_for(label: Filter) -> set[Pair]:
        return {(label.key, label.value), *(pair for pair in written if is_in(pair, [label], data))}

    def pairs(filters: Sequence[Filter]) -> set[Pair]:
        return {pair for label in filters for pair in pairs_for(label)}

    held = [set(), *map(pairs, states(example))]
    earlier = np.cumsum([0, *(turn.by_customer for turn in reading.turns)])[:-1]
    before, after = ([held[min(count + step, len(held) - 1)] for count in earlier] for step in (0, 1))
    return _Truth(before, after, pairs(example.answer.filters))


def _topic_labels(reading: Reading, truth: _Truth) -> list[Label]:
    """A turn is on topic if it sets a filter, and off it if it names values and none of them is held."""

    def label(turn: int) -> Label:
        if not reading.turns[turn].by_customer:
            return None
        if truth.changed(turn):
            return True
        return None if any(mention.pair in truth.after[turn] for mention in reading.in_turn(turn)) else False

    return list(map(label, range(len(reading.turns))))


def _mention_labels(reading: Reading, truth: _Truth) -> list[Label]:
    return [truth.sets(mention.turn, mention.pair) for mention in reading.mentions]


def _key_labels(reading: Reading, truth: _Truth) -> list[Label]:
    return [key in truth.changed(turn) for turn, key in slots(reading)]
