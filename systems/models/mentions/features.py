"""What the classifiers see of a turn, of a mention, and of a candidate value."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .spotting import DERIVED, Mention, Pair

Features = dict[str, float]

_STEM = 5
_CONTEXT = (1.0, 0.6, 0.4, 0.25)
"""The weights of a turn's words and of those before it."""


class Reading(NamedTuple):
    """A dialogue, as words and mentions."""

    turns: Sequence[Sequence[str]]
    by_customer: Sequence[bool]
    mentions: Sequence[Mention]


def _bag(name: str, words: Iterable[str], weight: float) -> Features:
    return {f"{name} {word[:_STEM]}": weight for word in words}


def _said(reading: Reading, turn: int) -> Sequence[str]:
    return reading.turns[turn] if 0 <= turn < len(reading.turns) else ()


def _with(name: str, features: Features, weight: float = 1.0) -> Features:
    return {f"{name}|{feature}": value * weight for feature, value in features.items()}


def _keys(reading: Reading, turn: int) -> set[str]:
    return {mention.pair[0] for mention in reading.mentions if mention.turn == turn}


def turn_features(reading: Reading, turn: int) -> Features:
    """To tell whether the talk is about the domain."""
    features: Features = {}
    for distance in (-3, -2, 2, -1, 1, 0):
        weight = 0.5 * _CONTEXT[abs(distance)]
        features |= _bag("near", _said(reading, turn + distance), weight)
        features |= _bag("names", _keys(reading, turn + distance), weight)
    return features | _bag("own", reading.turns[turn], 0.4)


def key_features(reading: Reading, turn: int, key: str, topic: Sequence[float]) -> Features:
    """To tell whether a customer's turn sets a key, with its value said or not ("the same day")."""
    said = reading.turns[turn]
    features = _bag("own", said, 0.7)
    features |= {"key": 1.0, "named": float(key in _keys(reading, turn)), "topic": 2 * topic[turn]}
    return _with(key, features) | {"any named": features["named"], "any topic": features["topic"]}


def mention_features(reading: Reading, mention: Mention, topic: Sequence[float]) -> Features:
    (key, value), turn, start, end, how = mention
    said, who = reading.turns[turn], "customer" if reading.by_customer[turn] else "agent"
    padded = ("", "", *said, "", "")
    around = {"-2": padded[start], "-1": padded[start + 1], "+1": padded[end + 2], "+2": padded[end + 3]}
    features = {f"{where} {word[:_STEM]}": 1.0 if where[1] == "1" else 0.6 for where, word in around.items()}
    features |= _bag("left", said[max(start - 5, 0) : start], 0.4) | _bag("right", said[end : end + 4], 0.4)
    features |= _bag("own", said, 0.25) | _bag("next", _said(reading, turn + 1), 0.12 if who == "customer" else 0.3)
    features |= _bag("before", _said(reading, turn - 1), 0.15)
    others = [other for other in reading.mentions if other.turn == turn and other.how in ("exact", "alike", "part")]
    for other in others:
        if other.start <= start and end <= other.end and other.end - other.start > end - start:
            features[f"within {other.pair[0]}"] = 1.5
        elif other.start != start:
            features[f"beside {'rival' if other.pair[0] == key else other.pair[0]}"] = 0.5
    echoed = any(other.pair == mention.pair and other.turn == turn + 1 for other in reading.mentions)
    features |= {"topic": 3 * topic[turn], "echoed": float(echoed), "is": 1.0, how: 1.0}
    kind = f"{who} {how if how in DERIVED else 'named'}"
    specific = _with(f"{who} {key} {value}", features, 0.5) if how == "cue" else {}
    specific |= {f"{who} {key} {value}": 1.0, f"{who} {key} as {' '.join(said[start:end])}": 1.0}
    return _with(kind, features, 0.7) | _with(f"{kind} {key}", features) | specific


def candidate_features(
    reading: Reading, pair: Pair, chances: Mapping[Mention, float], setting: Mapping[tuple[int, str], float]
) -> Features:
    """From the chance that each mention sets its value, and that each of the customer's turns sets each key."""
    key = pair[0]
    own = {mention: chance for mention, chance in chances.items() if mention.pair == pair}
    rivals = {mention: chance for mention, chance in chances.items() if mention.pair[0] == key and mention.pair != pair}
    best = max(own, key=own.__getitem__)
    spoken = [chance for mention, chance in own.items() if reading.by_customer[mention.turn]]
    offered = [chance for mention, chance in own.items() if not reading.by_customer[mention.turn]]
    named = {mention.turn for mention in (*own, *rivals)}
    sets = {turn: chance for (turn, other), chance in setting.items() if other == key}
    features = {
        "is": 1.0,
        "best": own[best],
        "spoken": max(spoken, default=0),
        "offered": max(offered, default=0),
        "ever spoken": float(bool(spoken)),
        "ever offered": float(bool(offered)),
        "often": min(len({mention.turn for mention in own}), 4) / 4,
        "rival": max(rivals.values(), default=0),
        "later rival": max((chance for mention, chance in rivals.items() if mention.turn > best.turn), default=0),
        "ahead": float(own[best] >= max(rivals.values(), default=0)),
        "set here": max((sets.get(mention.turn, 0) for mention in own), default=0),
        "set unnamed": max((chance for turn, chance in sets.items() if turn not in named), default=0),
    }
    features["stands"] = _stands(own, rivals)
    features["rival stands"] = _stands(rivals, own)
    features["replaced"] = features["best"] * features["later rival"]
    features["meant"] = features["set unnamed"] * features["ever spoken"] * features["ahead"]
    features["best root"] = features["best"] ** 0.3
    return _with("any", features) | _with(key, features, 0.4) | {f"{key} {pair[1]}": 0.3}


def _stands(own: Mapping[Mention, float], rivals: Mapping[Mention, float]) -> float:
    """The chance that one of `own` sets the key, and no rival in a later turn does."""
    chance = 0.0
    for turn in sorted({mention.turn for mention in (*own, *rivals)}):
        ours, theirs = (max((p for m, p in some.items() if m.turn == turn), default=0) for some in (own, rivals))
        chance = ours + (1 - ours) * (1 - theirs) * chance
    return chance
