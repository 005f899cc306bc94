"""Which training replies may be said in another dialogue, where their masks stand for other items.

A reply is never borrowed if it has any of these:

- a title, a name, a number or a rare word;
- an English phrase such as "it's about" or "starring", or four words in a row from its item's plot;
- a mask for an item that its dialogue had already mentioned.

A reply with an entity such as a genre, or with a word that recommenders mostly echo, such as "scary", is borrowed only
by a dialogue that has mentioned it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from .....datasets import MASK, Example, Query, TrainingData
from .....datasets.model import LONGEST_ATTRIBUTE
from .....datasets.titles.finder import ItemFinder
from .....metrics.text.ngrams import Ngram, ngrams
from .features import words

_INNER_WORD = re.compile(r"(?<=[\w,] )(?!I\b)[^\W\d]\w*")
"""A word whose capital neither the start of a sentence nor `I` explains."""
_DESCRIBING = re.compile(
    r"(?:\b(?:is|was|its|movie|film|story|book|one)|'s) about\b"
    r"|\b(?:star(?:s|red|ring)|direct(?:ed|or)|(?:written|wrote) by|play(?:s|ed)|featur(?:es|ing)|follows"
    r"|based on an?|true story|takes place|set in|came out|won)\b"
)
"""English phrases that lead to a plot, a cast or a fact, which may then be told in ordinary words."""
_RARITY = 0.2
"""A word is rare in fewer dialogues than this times the root of their number: 19 of ReDial's, and 6 of INSPIRED's."""
_FEWEST_DIALOGUES = 2
_EVERYDAY_SHARE = 0.15
"""A word in this share of the dialogues is no name, though it has a capital: a German noun, say."""
_QUOTED_WORDS = 4
_ECHO = 8
"""A word is a topic if the recommender is this many times as likely to say it where the seeker does."""


class Reply(NamedTuple):
    """The training replies that have the same words."""

    text: str
    times: int
    topics: Sequence[str] | None
    """What a dialogue must have mentioned to borrow it. With None, no dialogue may."""


def mentioned_topics(query: Query) -> Iterator[str]:
    """The dialogue's words and entities, as a `Reply` names them among its topics."""
    yield from (word for turn in query.turns for word in words(turn.text))
    yield from (f"node {node}" for node in query.entities)


def distinct_replies(cases: Sequence[Example], data: TrainingData) -> list[Reply]:
    """Each is spelled in the most usual of the ways that may be borrowed."""
    rules = _Rules(data)
    spellings: dict[tuple[str, ...], Counter[tuple[str, tuple[str, ...] | None]]] = {}
    for case in cases:
        text = case.answer.masked
        topics = None if rules.is_particular(case) else rules.topics(case)
        spellings.setdefault(words(text), Counter())[text, topics] += 1
    replies = []
    for counts in spellings.values():
        text, topics = min(counts, key=lambda spelling: (spelling[1] is None, -counts[spelling]))
        replies.append(Reply(text, counts.total(), topics))
    return replies


class _Rules:
    def __init__(self, data: TrainingData) -> None:
        self._items = {item.id: item for item in data.catalogue}
        self._titles = ItemFinder(data).mentions
        self._dialogues = Counter(
            word for dialogue in data.train for word in {word for turn in dialogue.turns for word in words(turn.masked)}
        )
        self._everyday = max(_EVERYDAY_SHARE * len(data.train), _FEWEST_DIALOGUES)
        self._rare = max(_RARITY * math.sqrt(len(data.train)), _FEWEST_DIALOGUES)
        self._names, self._topic_words = _names(data), _echoed_words(data)
        self._has_particulars, self._prose = cache(self._find_particulars), cache(self._runs_of_prose)

    def is_particular(self, case: Example) -> bool:
        """Whether the reply is true only of its own dialogue's items."""
        reply, earlier = case.answer, case.query.items
        is_on_earlier_item = not set(reply.items).isdisjoint(earlier)  # a mask is filled with a new one
        has_unmasked_item = reply.masked.count(MASK) < len(set(reply.items))
        if is_on_earlier_item or has_unmasked_item or self._has_particulars(reply.masked):
            return True
        runs = ngrams(words(reply.masked), _QUOTED_WORDS)
        return any(not self._prose(item).isdisjoint(runs) for item in (*reply.items, *earlier))

    def topics(self, case: Example) -> tuple[str, ...]:
        """The reply's entities besides its items, such as a genre, and words such as `scary`."""
        nodes = set(case.answer.entities) - {self._items[item].entity for item in case.answer.items}
        topic_words = self._topic_words.intersection(words(case.answer.masked))
        return tuple(sorted([*topic_words, *(f"node {node}" for node in nodes)]))

    def _find_particulars(self, text: str) -> bool:
        """Whether the text has a rare word, a name, a number, a describing phrase or a title. An empty one counts."""
        capitalised = {word.lower() for word in _INNER_WORD.findall(text) if word[0].isupper()}
        for word in words(text):
            is_name = word in capitalised or word in self._names
            if word[0].isdigit() or self._dialogues[word] < (self._everyday if is_name else self._rare):
                return True
        return not words(text) or bool(_DESCRIBING.search(" ".join(words(text))) or self._titles.mentions(text))

    def _runs_of_prose(self, item: str) -> set[Ngram]:
        prose = [pair.value for pair in self._items[item].attributes if len(pair.value) > LONGEST_ATTRIBUTE]
        return {run for text in prose for run in ngrams(words(text), _QUOTED_WORDS)}


def _names(data: TrainingData) -> set[str]:
    """The words that mostly have a capital inside a sentence, in lower case."""
    texts = (turn.masked for dialogue in data.train for turn in dialogue.turns)
    counts = Counter((word.lower(), word[0].isupper()) for text in texts for word in _INNER_WORD.findall(text))
    return {word for word, _ in counts if counts[word, True] > counts[word, False]}


def _echoed_words(data: TrainingData) -> set[str]:
    """The words that the recommender says mostly in the dialogues where the seeker does too."""
    by_seeker, by_recommender, by_both = Counter[str](), Counter[str](), Counter[str]()
    for dialogue in data.train:
        seekers, recommenders = (
            {word for turn in dialogue.turns if turn.speaker == speaker for word in words(turn.masked)}
            for speaker in ("seeker", "recommender")
        )
        by_seeker.update(seekers)
        by_recommender.update(recommenders)
        by_both.update(seekers & recommenders)
    return {
        word
        for word, both in by_both.items()
        if both >= _FEWEST_DIALOGUES
        and both * (len(data.train) - by_seeker[word]) > _ECHO * by_seeker[word] * (by_recommender[word] - both)
    }
