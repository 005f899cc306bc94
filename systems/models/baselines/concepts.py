"""The word side of KGSF, TREA and COLA: a dialogue's words as nodes of the word graph."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Protocol, TypeVar

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from ....datasets import MASK, TrainingData, Turn
from ...neural.pooling import AttentionPooling
from .graph_ranker import GraphRanker, Memory
from .graphs import GCN
from .settings import WordGraphSettings


def _content_words(masked: str) -> list[str]:
    return [word for word in re.findall(r"\w\w+", masked.replace(MASK, " ").lower()) if word not in ENGLISH_STOP_WORDS]


class Concepts:
    """The word graph's words, and as lone nodes those that it lacks and the training turns have twice or more."""

    def __init__(self, data: TrainingData) -> None:
        edges = data.word_graph().edges
        counts = Counter(word for d in data.train for turn in d.turns for word in _content_words(turn.masked))
        self.words = sorted({word for edge in edges for word in edge} | {w for w in counts if counts[w] > 1}) or [""]
        self._nodes = {word: node for node, word in enumerate(self.words)}
        self.pairs = [(self._nodes[one], self._nodes[other]) for one, other in edges]
        self._of_text = cache(lambda text: [self._nodes[w] for w in _content_words(text)[::-1] if w in self._nodes])

    def of(self, turns: Sequence[Turn], limit: int) -> list[int]:
        """The distinct nodes of the turns' words, latest first, and at most `limit`."""
        return list(dict.fromkeys(node for turn in turns[::-1] for node in self._of_text(turn.masked)))[:limit]


class Mentions(Protocol):
    @property
    def entities(self) -> list[int]: ...

    @property
    def words(self) -> list[int]: ...


M = TypeVar("M", bound=Mentions)


class TwoGraphRanker(GraphRanker[M]):
    def __init__(self, settings: WordGraphSettings, data: TrainingData) -> None:
        super().__init__(settings, data)
        self._concepts, self._max_words = Concepts(data), settings.max_words
        self.words = GCN(len(self._concepts.words), self._concepts.pairs, settings.width)
        self.pool_words = AttentionPooling(settings.width)

    def memories(self, features: Sequence[M]) -> Sequence[Memory]:
        words = [row.words for row in features]
        names = [[self._concepts.words[node] for node in row] for row in words]
        entities = self._entity_memory([row.entities for row in features])
        return entities, Memory(*self.words.table(words).rows(words), names)

    def _words(self, turns: Sequence[Turn]) -> list[int]:
        return self._concepts.of(turns, self._max_words)
