"""Word n-grams, shared by BLEU and Distinct."""

from collections.abc import Sequence

Words = Sequence[str]
Ngram = tuple[str, ...]


def ngrams(words: Words, n: int) -> list[Ngram]:
    return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]
