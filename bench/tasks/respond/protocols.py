"""The protocols of `respond`: how text is prepared and split into tokens."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

from ....core.digest import digest
from ....datasets.model import MASK
from ....datasets.text import spaced
from ....metrics import ResponseCase
from ....metrics.base import Unscorable
from ..base import Protocol, Scored, StoredRun
from .texts import Texts, paper_texts, standard_texts

PROTOCOLS: dict[Protocol, str] = {"standard": "corpus BLEU, Distinct over n-grams", "paper": "as DCRS's scorer"}
_PAPER_OPTIONS = "bleu:sentence,distinct:responses,tok:space,case:kept"
_STANDARD_OPTIONS = "bleu:corpus,distinct:ngrams,tok:13a,case:lower,text:2"
_SHARE_IN_OTHER_LETTERS = 0.01
_OTHER_PUNCTUATION = re.compile("[\u00a1\u00ab\u00bb\u00bf\u2010-\u2018\u201a-\u2027]")
"""Dashes and quotation marks, which 13a leaves on their words."""

_Preparer = Callable[[str], tuple[str, tuple[str, ...]]]
"""Gives a text as ROUGE reads it, and its tokens."""


def apply_protocol(run: StoredRun, protocol: Protocol) -> Scored[ResponseCase]:
    """Every response is scored, an empty one too. A model's reasoning is no part of its response."""
    if not run.labels:
        raise Unscorable("there are no examples")
    if protocol == "paper":
        return scored_texts(run, protocol, paper_texts(run), _PAPER_OPTIONS)
    return scored_texts(run, protocol, standard_texts(run), _STANDARD_OPTIONS)


def scored_texts(run: StoredRun, protocol: Protocol, texts: Texts, options: str) -> Scored[ResponseCase]:
    """The cases of these responses and references, which stand for the run's."""
    responses, references, remarks = texts.responses, texts.references, list(texts.remarks)
    any_script = _is_not_english([label["reference"] for label in run.labels])
    prepare = _as_in_paper if protocol == "paper" else _standard_preparer(responses + references, any_script)
    cases = []
    examples = zip(run.labels, run.lines, responses, references, texts.named, strict=True)
    for label, line, response, reference, named in examples:
        prepared_response, response_tokens = prepare(response)
        prepared_reference, reference_tokens = prepare(reference)
        cases.append(
            ResponseCase(
                id=label["id"],
                dialogue=label["dialogue"],
                response=response,
                reference=reference,
                response_tokens=response_tokens,
                reference_tokens=reference_tokens,
                prepared=(prepared_response, prepared_reference),
                protocol=protocol,
                turn=label["turn"],
                usage=line.get("usage"),
                targets=label.get("targets"),
                any_script=any_script and protocol != "paper",
                named=named,
                judged=line.get("judged"),
            )
        )
    fingerprint = digest([(label["id"], label["dialogue"], label["reference"]) for label in run.labels])
    if any_script and protocol == "paper":
        remarks.append("The paper protocol splits at spaces, and its ROUGE reads only a to z. Use standard here.")
    elif any_script:
        options += ",script:any"
    return Scored(cases, len(cases), fingerprint, options, remarks)


def _is_not_english(references: Sequence[str]) -> bool:
    """Whether letters beyond a to z are more than the odd name."""
    having = sum(not text.isascii() and any(not c.isascii() and c.isalpha() for c in text) for text in references)
    return having >= _SHARE_IN_OTHER_LETTERS * len(references)


def _as_in_paper(text: str) -> tuple[str, tuple[str, ...]]:
    prepared = f"System: {text}"
    return prepared, tuple(prepared.split())


def _standard_preparer(texts: Sequence[str], any_script: bool) -> _Preparer:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    tokenize, word = Tokenizer13a(), _unused_word(texts)

    @cache
    def tokens_of(piece: str) -> list[str]:
        """No rule of 13a reaches across a space, so each distinct piece between spaces is split only once."""
        return str(tokenize(piece)).replace(word, MASK).split()

    def prepare(text: str) -> tuple[str, tuple[str, ...]]:
        prepared = text.replace(MASK, f" {word} ").lower()
        if any_script:
            prepared = spaced(_OTHER_PUNCTUATION.sub(r" \g<0> ", prepared))
        return prepared, tuple(chain.from_iterable(map(tokens_of, prepared.split())))

    return prepare


def _unused_word(texts: Sequence[str]) -> str:
    """A stand-in for the mask that every tokeniser keeps whole, and that no text contains."""
    everything = " ".join(texts).lower()
    word = "itemmask"
    while word in everything:
        word += "x"
    return word
