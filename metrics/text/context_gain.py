"""Context gain: a response's ROUGE-L against its own reference, less its mean against other dialogues' references.

A sentence that suits any turn has a good ROUGE-L, but no gain.

Let R[i, j] be the ROUGE-L of response i against reference j, and let each mean be over the examples of other dialogues
than i's. An example's gain is

    (R[i, i] − mean_j R[i, j]) − (ease[i] − mean_j ease[j]),   where ease[i] = mean_j R[j, i].

The first term is the definition. The second takes out how much easier than the others reference i is to match. Where
dialogues are equally long it sums to 0, and otherwise nearly so. With it a fixed reply gains exactly 0 in each example,
and an example's gain is its whole influence on the score, through its response and its reference, as intervals need.

The cost of all pairs grows with the square of the test set. So a large one is dealt into groups of whole dialogues, by
the hashes of their ids, and the means are taken within a group.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from ...core.digest import digest
from ..base import Metric, Unscorable
from ..cases import ResponseCase
from ..stats.statistics import Array, Statistics, numbered
from .rouge import rouge_tokens

_EXAMPLES_IN_A_GROUP, _FEWEST_DIALOGUES_IN_A_GROUP = 250, 10
_DECIMALS = 12
"""Beyond these there is only the rounding of sums, which would print a gain of 0 as -0.0000."""


class ContextGain(Metric):
    task = "respond"
    name, heading = "context-gain", "context gain"
    bounds = (-1, 1)
    compares_dialogues = True

    def statistics(self, cases: Sequence[ResponseCase]) -> Statistics:
        gains = np.zeros(len(cases))
        for group in _groups(cases):
            members = [cases[place] for place in group]
            gains[group] = _gains(_rouge_l_of_all_pairs(members), numbered(case.dialogue for case in members))
        return Statistics.mean(gains.round(_DECIMALS) + 0.0)  # adding 0 turns -0 into 0


def _groups(cases: Sequence[ResponseCase]) -> list[list[int]]:
    """The places of each group's cases. Neither a group's members nor their order depends on the order of `cases`."""
    places: dict[str, list[int]] = defaultdict(list)
    for place in sorted(range(len(cases)), key=lambda place: cases[place].id):
        places[cases[place].dialogue].append(place)
    if len(places) < 2:
        raise Unscorable("there is no other dialogue to compare with")
    dialogues = sorted(places, key=digest)
    groups = max(min(len(cases) // _EXAMPLES_IN_A_GROUP, len(dialogues) // _FEWEST_DIALOGUES_IN_A_GROUP), 1)
    return [[place for dialogue in dialogues[first::groups] for place in places[dialogue]] for first in range(groups)]


def _rouge_l_of_all_pairs(cases: Sequence[ResponseCase]) -> Array:
    """[responses, references]. The F1 of the longest common subsequence is twice its length over the two lengths."""
    numbers: dict[str, int] = defaultdict(count().__next__)  # rapidfuzz is quickest on small numbers
    responses, references = (
        [[numbers[word] for word in rouge_tokens(case.prepared[side], case.any_script)] for case in cases]
        for side in (0, 1)
    )
    lengths = np.add.outer([len(words) for words in responses], [len(words) for words in references])
    return np.asarray(2 * cdist(responses, references, scorer=LCSseq.similarity) / np.maximum(lengths, 1))


def _gains(scores: Array, dialogues: Array) -> Array:
    """[N], from R [N, N] and the number of each example's dialogue."""
    is_other = dialogues[:, None] != dialogues
    others = is_other.sum(1)
    across = scores * is_other
    ease = across.sum(0) / others
    return np.asarray((scores.diagonal() - across.sum(1) / others) - (ease - is_other @ ease / others))
