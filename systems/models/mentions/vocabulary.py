"""What the labelled dialogues teach about values and words, before any classifier is fitted."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from rapidfuzz import fuzz, process
from typing_extensions import TypedDict

from ....datasets import Filter, FilterExample, FilterKey, TrainingData, filter_examples
from ....datasets.filters import YES_OR_NO, grouped
from ....datasets.states import states
from ....datasets.values import EXCLUDES, comparable
from .text import SHORTEST_WORD, Pair, joined, words

_SAME_NAME = 75
"""The lowest `fuzz.ratio` of a label's spelling of a listed name."""
_CUE_COUNT, _CUE_SHARE = 3, 0.7
"""A word is a cue for a key if it sets the key this often, and in this share of its uses."""
_COMMON_SHARE, _NEVER_COMMON = 0.15, 2
"""A word in more than this share and this number of the labelled dialogues is common."""


class Vocabulary(TypedDict):
    values: dict[str, list[str]]
    """For each key, the values that the filter space, the catalogue and the labels list."""
    several: list[str]
    """The keys that take more than one value at a time."""
    excluding: list[str]
    """The keys of which a customer may rule a value out."""
    cues: dict[str, list[str]]
    """For each key with a fixed set of values, the words that set it without naming one."""
    common: list[str]
    """Words that stand for no name."""


def learn_vocabulary(data: TrainingData) -> Vocabulary:
    pool, keys = filter_examples(data.train), data.space.by_name
    listed = _listed_values(data)
    labelled = grouped(Filter(*pair) for example in pool for pair in _labelled(example, data))
    several = Counter(key for e in pool for key, given in grouped(e.answer.filters).items() if len(given) > 1)
    usage = Counter(word for e in pool for word in {word for turn in e.query.turns for word in words(turn.text)})
    return Vocabulary(
        values={name: _with_labelled(key, listed[name], labelled.get(name, ())) for name, key in keys.items()},
        several=sorted(key for key, count in several.items() if count > 1),
        excluding=sorted({f.key for example in pool for f in example.answer.filters if f.value.startswith(EXCLUDES)}),
        cues={key.name: _cues(key, pool) for key in data.space.keys if not key.open},
        common=sorted(word for word, count in usage.items() if count > max(_COMMON_SHARE * len(pool), _NEVER_COMMON)),
    )


def values_of_one_dialogue(data: TrainingData, pool: Sequence[FilterExample]) -> list[set[Pair]]:
    """For each dialogue, the values that nothing but its own label lists."""
    listed, labelled = _listed_values(data), [set(_labelled(example, data)) for example in pool]
    counts = Counter(pair for pairs in labelled for pair in pairs)
    return [{pair for pair in pairs if counts[pair] == 1 and pair[1] not in listed[pair[0]]} for pairs in labelled]


def is_flag(key: FilterKey) -> bool:
    """Whether customers name the key, and not its value."""
    return bool(key.values) and {*key.values} <= YES_OR_NO


def _listed_values(data: TrainingData) -> dict[str, dict[str, None]]:
    """Those of the filter space and, for open keys, of the catalogue."""
    values = {key.name: dict.fromkeys(() if key.type == "number" else key.values) for key in data.space.keys}
    free = {key.name for key in data.space.keys if key.is_free_text}
    for key, value, _ in (pair for item in data.catalogue for pair in item.attributes if pair.key in free):
        values[key][value.removeprefix(EXCLUDES)] = None
    return values


def _labelled(example: FilterExample, data: TrainingData) -> Iterator[Pair]:
    """The label's values of open keys, in each spelling."""
    for key, value, spellings in example.answer.filters:
        if data.space.by_name[key].is_free_text:
            yield from ((key, way.removeprefix(EXCLUDES)) for way in (value, *spellings))


def _with_labelled(key: FilterKey, listed: Collection[str], labelled: Iterable[str]) -> list[str]:
    """The listed values, and the labels' that are no other spelling of an earlier one."""
    if key.type != "name":
        forms = {*map(comparable, listed)}
        return [*listed, *{comparable(value): value for value in labelled if comparable(value) not in forms}.values()]
    names = {value: joined(value) for value in listed}
    for value in dict.fromkeys(labelled):
        if not process.extractOne(joined(value), names, scorer=fuzz.ratio, score_cutoff=_SAME_NAME):
            names[value] = joined(value)
    return list(names)


def _cues(key: FilterKey, pool: Sequence[FilterExample]) -> list[str]:
    """A flag's own name, and the words that usually give the key its first value in turns that do not name it."""
    names = [words(key.name.replace("_", " "))] if is_flag(key) else list(map(words, key.values))
    usage, setting = Counter[str](), Counter[str]()
    for example in pool:
        turns = example.query.turns
        places = (place for place, turn in enumerate(turns) if turn.speaker == "seeker")
        for place, state in zip(places, states(example), strict=False):
            used = {*words(turns[place].text)}
            at_hand = used | {*words(turns[place - 1].text)} if place and key.accepted_offers else used
            used = set() if any({*name} <= at_hand for name in names) else used
            usage.update(used)
            if key.name in grouped(state):
                setting.update(used)
                break
    learned = {word for word, count in setting.items() if count >= _CUE_COUNT and count >= _CUE_SHARE * usage[word]}
    own = {word for word in names[0] if len(word) >= SHORTEST_WORD or len(names[0]) == 1} if is_flag(key) else set()
    return sorted(learned | own)
