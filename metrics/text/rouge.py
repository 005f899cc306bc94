"""ROUGE-2 and ROUGE-L (Lin 2004): the mean F1 of the shared bigrams, or of the longest common subsequence.

The scores are rouge-score's, without stemming. Its tokeniser lower-cases and keeps only ASCII letters and digits. For
other languages than English, all letters are kept. An empty side scores 0. rouge-score's own scorer is not used, since
it takes a second to import and finds the subsequence in Python.

The references themselves can score below 1: a reference of one word has no bigram, and `:)` has no word.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import LCSseq
from rouge_score.tokenize import tokenize

from ..base import Metric
from ..cases import ResponseCase
from ..stats.statistics import Statistics
from .ngrams import Words, shared_ngrams


@lru_cache(2**16)
def rouge_tokens(text: str, any_script: bool) -> Words:
    """With `any_script`, they are runs of letters, their marks, and digits."""
    if any_script:
        return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text.lower()).split()
    return list(tokenize(text, None))


class Rouge(Metric):
    task = "respond"
    bounds = (0, 1)

    def __init__(self, kind: str) -> None:
        """`kind` is `2` or `L`."""
        super().__init__()
        self.name, self.heading, self._kind = f"rouge-{kind.lower()}", f"ROUGE-{kind}", kind

    def statistics(self, cases: Sequence[ResponseCase]) -> Statistics:
        return Statistics.mean(
            [self._f1(*(rouge_tokens(text, case.any_script) for text in case.prepared)) for case in cases]
        )

    def _f1(self, response: Words, reference: Words) -> float:
        if self._kind == "L":
            shared, n = LCSseq.similarity(response, reference), 1
        else:
            shared, n = shared_ngrams(response, reference, 2), 2
        if not shared:
            return 0.0
        precision, recall = shared / (len(response) - n + 1), shared / (len(reference) - n + 1)
        return 2 * precision * recall / (precision + recall)
