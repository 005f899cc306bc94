"""ROUGE-2 and ROUGE-L (Lin 2004): the mean F1 from rouge-score, without stemming.

rouge-score lower-cases and keeps only ASCII letters and digits. For other languages than English, all letters
are kept. An empty side scores 0.
"""

import unicodedata
from collections.abc import Sequence

from ..base import Metric
from ..cases import ResponseCase
from ..stats.statistics import Statistics


class _AnyLetters:
    def tokenize(self, text: str) -> list[str]:
        """Runs of letters, their marks, and digits."""
        return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text.lower()).split()


class Rouge(Metric):
    task = "respond"
    bounds = (0, 1)

    def __init__(self, kind: str) -> None:
        """`kind` is `2` or `L`."""
        super().__init__()
        self.name, self.heading, self._type = f"rouge-{kind.lower()}", f"ROUGE-{kind}", f"rouge{kind}"

    def statistics(self, cases: Sequence[ResponseCase]) -> Statistics:
        from rouge_score.rouge_scorer import RougeScorer  # takes a second, through NLTK

        scorer = RougeScorer([self._type], use_stemmer=False, tokenizer=_AnyLetters() if cases[0].any_script else None)
        pairs = (case.prepared for case in cases)
        return Statistics.mean([scorer.score(wanted, response)[self._type].fmeasure for response, wanted in pairs])
