"""What the classifiers see of a turn, of a mention, and of a candidate value.

The number beside a feature is its value when it is present. The classifiers' weights are held back by an L2 penalty, so
a larger value lets that feature count for more. Words far from a mention therefore have small values.
"""

from collections.abc import Iterable, Mapping, Sequence

from .classifier import Features
from .finder import Span
from .spotting import DERIVED, Mention, Spotter
from .text import Pair, Text

_STEM = 5
"""A word is cut to this many letters, so that its forms share a feature."""
_WORDS_LEFT, _WORDS_RIGHT = 5, 4
_ANSWER_WORDS = 2
_OFTEN = 4
"""The turns that name a value are counted up to this number."""
_CONTEXT = (1.0, 0.6, 0.4, 0.25)
"""The weights of a turn's words and of those before it."""


class Reading:
    """A dialogue, as words and mentions."""

    def __init__(
        self, turns: Sequence[Text], mentions: Sequence[Mention], spans: Mapping[Span, float], spotter: Spotter
    ) -> None:
        """`spans` has the finder's chance that some words are a value of a key."""
        self.turns, self.mentions, self.spans, self.spotter = turns, mentions, spans, spotter
        self._by_turn: dict[int, list[Mention]] = {}
        self.offers: dict[int, list[set[Pair]]] = {}
        """By turn, the attributes of the catalogue's items that the assistant is the first to name."""
        named: set[Pair] = set()
        for mention in sorted(mentions, key=lambda mention: mention.turn):
            self._by_turn.setdefault(mention.turn, []).append(mention)
            if mention.how == "exact" and mention.pair in spotter.items and mention.pair not in named:
                named.add(mention.pair)
                if not turns[mention.turn].by_customer:
                    self.offers.setdefault(mention.turn, []).extend(spotter.items[mention.pair])

    def in_turn(self, turn: int) -> Sequence[Mention]:
        return self._by_turn.get(turn, ())

    def span_chance(self, mention: Mention) -> float:
        return self.spans.get(Span(mention.pair[0], mention.turn, mention.start, mention.end), 0.0)

    def next_offer_has(self, turn: int, pair: Pair) -> float | None:
        """The share of the items that have the value, among the next that the assistant names after this turn.

        It is None if no such item has the key.
        """
        items = next((items for later, items in self.offers.items() if later > turn), ())
        return _share_with(items, pair)


def _share_with(items: Sequence[set[Pair]], pair: Pair) -> float | None:
    with_key = [item for item in items if any(key == pair[0] for key, _ in item)]
    return sum(pair in item for item in with_key) / len(with_key) if with_key else None


def _agreement(name: str, share: float | None, weight: float = 1.0) -> Features:
    return {} if share is None else {f"{name} has": weight * share, f"{name} lacks": weight * (1 - share)}


def _bag(name: str, words: Iterable[str], weight: float) -> Features:
    return {f"{name} {word[:_STEM]}": weight for word in words}


def _words_of(reading: Reading, turn: int) -> Sequence[str]:
    return reading.turns[turn].words if 0 <= turn < len(reading.turns) else ()


def _prefixed(name: str, features: Features, weight: float = 1.0) -> Features:
    return {f"{name}|{feature}": value * weight for feature, value in features.items()}


def _keys(reading: Reading, turn: int) -> set[str]:
    return {mention.pair[0] for mention in reading.in_turn(turn)}


def turn_features(reading: Reading, turn: int) -> Features:
    """The features that tell whether the talk is about the domain."""
    features: Features = {}
    for distance in (-3, -2, 2, -1, 1, 0):
        weight = 0.5 * _CONTEXT[abs(distance)]
        features |= _bag("near", _words_of(reading, turn + distance), weight)
        features |= _bag("names", _keys(reading, turn + distance), weight)
    return features | _bag("own", reading.turns[turn].words, 0.4)


def _place_among_offers(reading: Reading, turn: int) -> Features:
    """A wish is followed by an offer. The same words after the last one are more often a question about the item."""
    first = min(reading.offers, default=0)
    return {"offer follows": float(turn + 1 in reading.offers), "before offers": float(turn < first)}


def key_features(reading: Reading, turn: int, key: str, topic: Sequence[float]) -> Features:
    """The features that tell whether a customer's turn sets a key, with its value said or not ("the same day")."""
    words = reading.turns[turn].words
    features = _bag("own", words, 0.7)
    features |= {"key": 1.0, "named": float(key in _keys(reading, turn)), "topic": 2 * topic[turn]}
    features |= _place_among_offers(reading, turn)
    return _prefixed(key, features) | {"any named": features["named"], "any topic": features["topic"]}


def mention_features(reading: Reading, mention: Mention, topic: Sequence[float]) -> Features:
    (key, value), turn, start, end, how = mention
    words, who = reading.turns[turn].words, "customer" if reading.turns[turn].by_customer else "agent"
    padded = ("", "", *words, "", "")
    around = {-2: padded[start], -1: padded[start + 1], 1: padded[end + 2], 2: padded[end + 3]}
    features = {f"{offset:+} {word[:_STEM]}": 1.0 if abs(offset) == 1 else 0.6 for offset, word in around.items()}
    features |= _bag("left", words[max(start - _WORDS_LEFT, 0) : start], 0.4)
    features |= _bag("right", words[end : end + _WORDS_RIGHT], 0.4)
    features |= _bag("own", words, 0.25)
    features |= _bag("next", _words_of(reading, turn + 1), 0.12 if who == "customer" else 0.3)
    features |= _bag("before", _words_of(reading, turn - 1), 0.15)
    others = [other for other in reading.in_turn(turn) if other.how in ("exact", "alike", "part")]
    for other in others:
        if other.start <= start and end <= other.end and other.end - other.start > end - start:
            features[f"within {other.pair[0]}"] = 1.5
        elif other.start != start:
            features[f"beside {'rival' if other.pair[0] == key else other.pair[0]}"] = 0.5
    echoed = any(other.pair == mention.pair for other in reading.in_turn(turn + 1))
    features |= {"topic": 3 * topic[turn], "echoed": float(echoed), "is": 1.0, how: 1.0}
    features |= _offer_features(reading, mention)
    if key in reading.spotter.open:
        features |= _span_features(reading, mention)
    kind = f"{who} {how if how in DERIVED else 'named'}"
    specific = _prefixed(f"{who} {key} {value}", features, 0.5) if how == "cue" else {}
    specific |= {f"{who} {key} {value}": 1.0, f"{who} {key} as {' '.join(words[start:end])}": 1.0}
    return _prefixed(kind, features, 0.7) | _prefixed(f"{kind} {key}", features) | specific


def _offer_features(reading: Reading, mention: Mention) -> Features:
    """For the assistant's mention, how the customer's answer starts. For the customer's, what is offered in reply."""
    turn = mention.turn
    if not reading.turns[turn].by_customer:
        return _bag("answer", _words_of(reading, turn + 1)[:_ANSWER_WORDS], 0.7)
    words = reading.turns[turn].words
    features = _agreement("offer", reading.next_offer_has(turn, mention.pair)) | _place_among_offers(reading, turn)
    features["asked"] = float(next((word for word in words[mention.end :] if word in "?."), ".") == "?")
    return features


def _span_features(reading: Reading, mention: Mention) -> Features:
    """How much the words look like a value of their open key, and how much the longer spans around them do."""
    around = [
        max(reading.span_chance(other), float(other.how == "exact"))
        for other in reading.in_turn(mention.turn)
        if other.pair[0] == mention.pair[0]
        and other.start <= mention.start
        and mention.end <= other.end
        and other.end - other.start > mention.end - mention.start
    ]
    return {"shape": 3 * reading.span_chance(mention), "in a longer value": 2 * max(around, default=0)}


def candidate_features(
    reading: Reading, chances: Mapping[Mention, float], setting: Mapping[tuple[int, str], float]
) -> dict[Pair, Features]:
    """Each value's features, from the chances that each mention sets it, and that each customer's turn sets a key."""
    of_items = {pair for items in reading.offers.values() for item in items for pair in item}
    named = {mention.pair for mention in reading.mentions}
    by_key: dict[str, dict[Mention, float]] = {key: {} for key in reading.spotter.values}
    for mention, chance in chances.items():
        by_key[mention.pair[0]][mention] = chance
    candidates = {}
    for key, value in sorted(named | of_items):
        sets = {turn: chance for (turn, other), chance in setting.items() if other == key}
        features = _item_features(reading, (key, value), sets)
        if (key, value) in named:
            features |= _value_features(reading, (key, value), by_key[key], sets)
        else:
            features = _prefixed("unnamed", features | {"is": 1.0})
        candidates[key, value] = _prefixed("any", features) | _prefixed(key, features, 0.4) | {f"{key} {value}": 0.3}
    return candidates


def _item_features(reading: Reading, pair: Pair, sets: Mapping[int, float]) -> Features:
    """Whether the offered items have the value. They show which one a customer means who does not name it."""
    if not reading.offers or not sets:
        return {}
    likeliest = max(sets, key=sets.__getitem__)
    features = _agreement("last offer", _share_with(reading.offers[max(reading.offers)], pair), 0.5)
    return features | _agreement("offer once set", reading.next_offer_has(likeliest, pair), 2 * sets[likeliest] ** 0.5)


def _value_features(
    reading: Reading, pair: Pair, chances: Mapping[Mention, float], sets: Mapping[int, float]
) -> Features:
    """`chances` are those of the mentions of the pair's key, and `sets` those that each turn sets that key."""
    supporting = {mention: chance for mention, chance in chances.items() if mention.pair == pair}
    rivals = {mention: chance for mention, chance in chances.items() if mention.pair != pair}
    best = max(supporting, key=supporting.__getitem__)
    spoken = [chance for mention, chance in supporting.items() if reading.turns[mention.turn].by_customer]
    offered = [chance for mention, chance in supporting.items() if not reading.turns[mention.turn].by_customer]
    named = {mention.turn for mention in (*supporting, *rivals)}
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
    last = max(mention.turn for mention in supporting)
    features["rival after the last"] = max((chance for m, chance in rivals.items() if m.turn > last), default=0)
    features["shape"] = max(map(reading.span_chance, supporting))
    return features


def _chance_of_lasting(supporting: Mapping[Mention, float], rivals: Mapping[Mention, float]) -> float:
    """The chance that one of `own` sets the key, and no rival in a later turn does."""
    chance = 0.0
    for turn in sorted({mention.turn for mention in (*supporting, *rivals)}):
        ours, theirs = (max((p for m, p in some.items() if m.turn == turn), default=0) for some in (supporting, rivals))
        chance = ours + (1 - ours) * (1 - theirs) * chance
    return chance
