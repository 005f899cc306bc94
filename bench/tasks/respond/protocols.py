"""The protocols of `respond`: how text is prepared and split into tokens."""

import re
from collections.abc import Callable, Sequence

from ....datasets.common.digest import digest
from ....datasets.model import MASK
from ....datasets.reasoning import Answer, without_reasoning
from ....datasets.text import clean, spaced
from ....metrics import ResponseCase
from ....metrics.base import Unscorable
from ..base import Protocol, Scored, StoredRun

PROTOCOLS: dict[Protocol, str] = {"standard": "corpus BLEU, Distinct over n-grams", "paper": "as DCRS's scorer"}
_OPTIONS = {
    "standard": "bleu:corpus,distinct:ngrams,tok:13a,case:lower",
    "paper": "bleu:sentence,distinct:responses,tok:space,case:kept",
}
_SHARE_IN_OTHER_LETTERS = 0.01
_OTHER_PUNCTUATION = re.compile("[\u00a1\u00ab\u00bb\u00bf\u2010-\u2018\u201a-\u2027]")
"""Dashes and quotation marks, which 13a leaves on their words."""

_Preparer = Callable[[str], tuple[str, tuple[str, ...]]]
"""Gives a text as ROUGE reads it, and its tokens."""


def apply_protocol(run: StoredRun, protocol: Protocol) -> Scored[ResponseCase]:
    """Every response is scored, an empty one too. A model's reasoning is no part of its response."""
    if not run.labels:
        raise Unscorable("there are no examples")
    answers = [without_reasoning(line["text"]) for line in run.lines]
    responses, references = [clean(answer.text) for answer in answers], [label["reference"] for label in run.labels]
    any_script = _is_not_english(references)
    prepare = _as_in_paper if protocol == "paper" else _standard_preparer(responses + references, any_script)
    cases = []
    for label, line, response in zip(run.labels, run.lines, responses, strict=True):
        (said, said_tokens), (wanted, wanted_tokens) = prepare(response), prepare(label["reference"])
        cases.append(
            ResponseCase(
                id=label["id"],
                dialogue=label["dialogue"],
                response=response,
                reference=label["reference"],
                response_tokens=said_tokens,
                reference_tokens=wanted_tokens,
                prepared=(said, wanted),
                protocol=protocol,
                turn=label["turn"],
                usage=line.get("usage"),
                targets=label.get("targets"),
                any_script=any_script and protocol != "paper",
                named=line.get("items", None if MASK in response else ()),
                judged=line.get("judged"),
            )
        )
    fingerprint = digest([(case.id, case.dialogue, case.reference) for case in cases])
    options, remarks = _OPTIONS[protocol], _remarks(answers)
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


def _remarks(answers: Sequence[Answer]) -> list[str]:
    """What was taken out of the responses, and how many are empty."""
    said = []
    if reasoned := sum(answer.had_reasoning for answer in answers):
        said.append(f"Reasoning was taken out of {reasoned:,} of {len(answers):,} responses before scoring.")
    if unfinished := sum(bool(answer.open_mark) for answer in answers):
        said.append(f"In {unfinished:,} the reasoning never ends, so the response was probably cut off.")
    if empty := sum(not answer.text.strip() for answer in answers):
        said.append(f"Empty responses, which are scored too: {empty:,} of {len(answers):,}.")
    return said


def _unused_word(texts: Sequence[str]) -> str:
    """A stand-in for the mask that every tokeniser keeps whole, and that no text contains."""
    everything = " ".join(texts).lower()
    word = "itemmask"
    while word in everything:
        word += "x"
    return word
