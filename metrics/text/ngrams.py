"""Word n-grams, shared by BLEU, ROUGE and Distinct."""

from collections import Counter
from collections.abc import Sequence

Words = Sequence[str]
Ngram = tuple[str, ...]


def ngrams(words: Words, n: int) -> list[Ngram]:
    return list(zip(*[words[start:] for start in range(n)], strict=False))


def shared_ngrams(response: Words, reference: Words, n: int) -> int:
    """How many n-grams match. Each counts as often as the side that has it less often."""
    ours, theirs = (response, reference) if n == 1 else (ngrams(response, n), ngrams(reference, n))
    distinct = set(ours)
    shared = distinct.intersection(theirs)
    if not shared or len(distinct) == len(ours):
        return len(shared)
    return (Counter(ours) & Counter(theirs)).total()
