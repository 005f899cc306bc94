"""The protocols of `respond`: how text is prepared and split into tokens."""

import re
from collections.abc import Callable, Sequence

from ....core.digest import digest
from ....datasets.model import MASK
from ....datasets.text import spaced
from ....metrics import ResponseCase
from ....metrics.base import Unscorable
from ..base import Protocol, Scored, StoredRun
from .texts import Texts, paper_texts, standard_texts, stored_texts, with_only_ids_masked

PROTOCOLS: dict[Protocol, str] = {"standard": "corpus BLEU, Distinct over n-grams", "paper": "as DCRS's scorer"}
_PAPER_OPTIONS = "bleu:sentence,distinct:responses,tok:space,case:kept"
_EARLIER_OPTIONS = "bleu:corpus,distinct:ngrams,tok:13a,case:lower"
"""Those of `standard` up to crsbench 0.2, which read the texts as `paper` does."""
_STANDARD_OPTIONS = f"{_EARLIER_OPTIONS},text:2"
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
        return _scored(run, protocol, paper_texts(run), _PAPER_OPTIONS)
    return _scored(run, protocol, standard_texts(run), _STANDARD_OPTIONS)


def earlier_standard(run: StoredRun, baseline_format: int) -> Scored[ResponseCase]:
    """By the rules of the release that wrote baselines of this format. The first one masked no title."""
    texts = stored_texts(run)
    if baseline_format == 1:
        texts = texts._replace(responses=with_only_ids_masked(run))
    return _scored(run, "standard", texts, _EARLIER_OPTIONS)


def _scored(run: StoredRun, protocol: Protocol, texts: Texts, options: str) -> Scored[ResponseCase]:
    responses, references, remarks = texts.responses, texts.references, list(texts.remarks)
    any_script = _is_not_english([label["reference"] for label in run.labels])
    prepare = _as_in_paper if protocol == "paper" else _standard_preparer(responses + references, any_script)
    cases = []
    examples = zip(run.labels, run.lines, responses, references, texts.named, strict=True)
    for label, line, response, reference, named in examples:
        (said, said_tokens), (wanted, wanted_tokens) = prepare(response), prepare(reference)
        cases.append(
            ResponseCase(
                id=label["id"],
                dialogue=label["dialogue"],
                response=response,
                reference=reference,
                response_tokens=said_tokens,
                reference_tokens=wanted_tokens,
                prepared=(said, wanted),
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

    def prepare(text: str) -> tuple[str, tuple[str, ...]]:
        prepared = text.replace(MASK, f" {word} ").lower()
        if any_script:
            prepared = spaced(_OTHER_PUNCTUATION.sub(r" \g<0> ", prepared))
        return prepared, tuple(tokenize(prepared).replace(word, MASK).split())

    return prepare


def _unused_word(texts: Sequence[str]) -> str:
    """A stand-in for the mask that every tokeniser keeps whole, and that no text contains."""
    everything = " ".join(texts).lower()
    word = "itemmask"
    while word in everything:
        word += "x"
    return word
