"""What the classifiers see of a turn, of a mention, and of a candidate value.

The number beside a feature is its value when it is present. The classifiers' weights are held back by an L2 penalty, so
a larger value lets that feature count for more. Words far from a mention therefore have small values.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .spotting import DERIVED, Mention, Pair

Features = dict[str, float]

_STEM = 5
"""A word is cut to this many letters, so that its forms share a feature."""
_WORDS_LEFT, _WORDS_RIGHT = 5, 4
_OFTEN = 4
"""The turns that name a value are counted up to this number."""
_CONTEXT = (1.0, 0.6, 0.4, 0.25)
"""The weights of a turn's words and of those before it."""


class Reading(NamedTuple):
    """A dialogue, as words and mentions."""

    turns: Sequence[Sequence[str]]
    by_customer: Sequence[bool]
    mentions: Sequence[Mention]


def _bag(name: str, words: Iterable[str], weight: float) -> Features:
    return {f"{name} {word[:_STEM]}": weight for word in words}


def _words_of(reading: Reading, turn: int) -> Sequence[str]:
    return reading.turns[turn] if 0 <= turn < len(reading.turns) else ()


def _prefixed(name: str, features: Features, weight: float = 1.0) -> Features:
    return {f"{name}|{feature}": value * weight for feature, value in features.items()}


def _keys(reading: Reading, turn: int) -> set[str]:
    return {mention.pair[0] for mention in reading.mentions if mention.turn == turn}


def turn_features(reading: Reading, turn: int) -> Features:
    """The features that tell whether the talk is about the domain."""
    features: Features = {}
    for distance in (-3, -2, 2, -1, 1, 0):
        weight = 0.5 * _CONTEXT[abs(distance)]
        features |= _bag("near", _words_of(reading, turn + distance), weight)
        features |= _bag("names", _keys(reading, turn + distance), weight)
    return features | _bag("own", reading.turns[turn], 0.4)


def key_features(reading: Reading, turn: int, key: str, topic: Sequence[float]) -> Features:
    """The features that tell whether a customer's turn sets a key, with its value said or not ("the same day")."""
    words = reading.turns[turn]
    features = _bag("own", words, 0.7)
    features |= {"key": 1.0, "named": float(key in _keys(reading, turn)), "topic": 2 * topic[turn]}
    return _prefixed(key, features) | {"any named": features["named"], "any topic": features["topic"]}


def mention_features(reading: Reading, mention: Mention, topic: Sequence[float]) -> Features:
    (key, value), turn, start, end, how = mention
    words, who = reading.turns[turn], "customer" if reading.by_customer[turn] else "agent"
    padded = ("", "", *words, "", "")
    around = {-2: padded[start], -1: padded[start + 1], 1: padded[end + 2], 2: padded[end + 3]}
    features = {f"{offset:+} {word[:_STEM]}": 1.0 if abs(offset) == 1 else 0.6 for offset, word in around.items()}
    features |= _bag("left", words[max(start - _WORDS_LEFT, 0) : start], 0.4)
    features |= _bag("right", words[end : end + _WORDS_RIGHT], 0.4)
    features |= _bag("own", words, 0.25)
    features |= _bag("next", _words_of(reading, turn + 1), 0.12 if who == "customer" else 0.3)
    features |= _bag("before", _words_of(reading, turn - 1), 0.15)
    others = [other for other in reading.mentions if other.turn == turn and other.how in ("exact", "alike", "part")]
    for other in others:
        if other.start <= start and end <= other.end and other.end - other.start > end - start:
            features[f"within {other.pair[0]}"] = 1.5
        elif other.start != start:
            features[f"beside {'rival' if other.pair[0] == key else other.pair[0]}"] = 0.5
    echoed = any(other.pair == mention.pair and other.turn == turn + 1 for other in reading.mentions)
    features |= {"topic": 3 * topic[turn], "echoed": float(echoed), "is": 1.0, how: 1.0}
    kind = f"{who} {how if how in DERIVED else 'named'}"
    specific = _prefixed(f"{who} {key} {value}", features, 0.5) if how == "cue" else {}
    specific |= {f"{who} {key} {value}": 1.0, f"{who} {key} as {' '.join(words[start:end])}": 1.0}
    return _prefixed(kind, features, 0.7) | _prefixed(f"{kind} {key}", features) | specific


def candidate_features(
    reading: Reading, pair: Pair, chances: Mapping[Mention, float], setting: Mapping[tuple[int, str], float]
) -> Features:
    """A value's features, from the chances that each mention sets it, and that each customer's turn sets its key."""
    key = pair[0]
    supporting = {mention: chance for mention, chance in chances.items() if mention.pair == pair}
    rivals = {mention: chance for mention, chance in chances.items() if mention.pair[0] == key and mention.pair != pair}
    best = max(supporting, key=supporting.__getitem__)
    spoken = [chance for mention, chance in supporting.items() if reading.by_customer[mention.turn]]
    offered = [chance for mention, chance in supporting.items() if not reading.by_customer[mention.turn]]
    named = {mention.turn for mention in (*supporting, *rivals)}
    sets = {turn: chance for (turn, other), chance in setting.items() if other == key}
    features = {
        "is": 1.0,
        "best": supporting[best],
        "spoken": max(spoken, default=0),
        "offered": max(offered, default=0),
        "ever spoken": float(bool(spoken)),
        "ever offered": float(bool(offered)),
        "often": min(len({mention.turn for mention in supporting}), _OFTEN) / _OFTEN,
        "rival": max(rivals.values(), default=0),
        "later rival": max((chance for mention, chance in rivals.items() if mention.turn > best.turn), default=0),
        "ahead": float(supporting[best] >= max(rivals.values(), default=0)),
        "set here": max((sets.get(mention.turn, 0) for mention in supporting), default=0),
        "set unnamed": max((chance for turn, chance in sets.items() if turn not in named), default=0),
    }
    features["stands"] = _chance_of_lasting(supporting, rivals)
    features["rival stands"] = _chance_of_lasting(rivals, supporting)
    features["replaced"] = features["best"] * features["later rival"]
    features["meant"] = features["set unnamed"] * features["ever spoken"] * features["ahead"]
    features["best root"] = features["best"] ** 0.3
    return _prefixed("any", features) | _prefixed(key, features, 0.4) | {f"{key} {pair[1]}": 0.3}


def _chance_of_lasting(supporting: Mapping[Mention, float], rivals: Mapping[Mention, float]) -> float:
    """The chance that one of `own` sets the key, and no rival in a later turn does."""
    chance = 0.0
    for turn in sorted({mention.turn for mention in (*supporting, *rivals)}):
        ours, theirs = (max((p for m, p in some.items() if m.turn == turn), default=0) for some in (supporting, rivals))
        chance = ours + (1 - ours) * (1 - theirs) * chance
    return chance
