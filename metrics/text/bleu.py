"""BLEU-n (Papineni et al. 2002), in the two forms that papers on conversational recommendation use.

`corpus` is sacreBLEU's: counts are summed over the corpus, and the precisions of orders 1 to n are combined.
`sentence` is DCRS's: the mean over responses of brevity penalty × clipped precision of order n alone, with no
smoothing, so a response shorter than n words scores 0.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..base import Metric
from ..cases import ResponseCase
from ..stats.statistics import Statistics
from .ngrams import Words, shared_ngrams


class Bleu(Metric):
    task = "respond"
    bounds = (0, 1)

    def __init__(self, n: int) -> None:
        super().__init__()
        self.name, self.heading, self._n = f"bleu-{n}", f"BLEU-{n}", n

    def statistics(self, cases: Sequence[ResponseCase]) -> Statistics:
        form = sentence if cases[0].protocol == "paper" else corpus
        return form([case.response_tokens for case in cases], [case.reference_tokens for case in cases], self._n)


def corpus(responses: Sequence[Words], references: Sequence[Words], n: int) -> Statistics:
    """BP · exp(mean of log p_i for i = 1 to n), with sacreBLEU's `exp` smoothing of an order that has no match.

    p_i is the clipped precision of i-grams, and BP = min(1, exp(1 − reference length / response length)). A row is:
    response length, reference length, matches by order, n-grams by order.
    """
    from sacrebleu.metrics.bleu import BLEU

    orders = range(1, n + 1)
    rows = [
        [len(response), len(reference)]
        + [shared_ngrams(response, reference, order) for order in orders]
        + [max(len(response) - order + 1, 0) for order in orders]
        for response, reference in zip(responses, references, strict=True)
    ]
    length, wanted, *counts = map(sum, zip(*rows, strict=True))
    bleu = BLEU.compute_bleu(counts[:n], counts[n:], length, wanted, "exp", max_ngram_order=n)
    score = min(float(bleu.score) / 100, 1.0)  # sacreBLEU's logarithms give a perfect match 100.00000000000004
    return Statistics("bleu", np.array(rows, dtype=float), score)


def sentence(responses: Sequence[Words], references: Sequence[Words], n: int) -> Statistics:
    """The mean over responses of BP · p_n. A response with fewer than n words scores 0."""

    def score(response: Words, reference: Words) -> float:
        if len(response) < n:
            return 0.0
        brevity = min(1.0, math.exp(1 - len(reference) / len(response)))
        return brevity * shared_ngrams(response, reference, n) / (len(response) - n + 1)

    return Statistics.mean([score(*pair) for pair in zip(responses, references, strict=True)])
