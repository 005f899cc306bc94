"""The protocols of `respond`: how text is prepared, and which form of each metric is used."""

from collections.abc import Sequence
from typing import NamedTuple

from ..datasets.digest import digest
from ..datasets.examples import Example
from ..datasets.model import MASK
from ..datasets.reasoning import without_reasoning
from ..datasets.text import clean
from . import bleu, diversity, rouge
from .names import Protocol
from .scores import Scores, Unscorable


class Label(NamedTuple):
    """All that scoring needs of an example."""

    id: str
    dialogue: str
    reference: str


def label(example: Example) -> Label:
    return Label(example.query.id, example.query.dialogue, example.answer.masked)


def score(labels: Sequence[Label], responses: Sequence[str], protocol: Protocol) -> Scores:
    """Every response is scored, an empty one too. A model's reasoning is no part of its response."""
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    if not labels:
        raise Unscorable("there are no examples")
    texts = [[clean(without_reasoning(text).text) for text in responses], [example.reference for example in labels]]
    if protocol == "paper":
        texts = [[f"System: {text}" for text in side] for side in texts]
        said, wanted = ([text.split() for text in side] for side in texts)
        bleu_form, options = bleu.sentence, "bleu:sentence,distinct:responses,tok:space,case:kept"
    else:
        word = _unused_word(texts[0] + texts[1])
        texts = [[text.replace(MASK, f" {word} ").lower() for text in side] for side in texts]
        tokenize = Tokenizer13a()
        said, wanted = ([tokenize(text).split() for text in side] for side in texts)
        bleu_form, options = bleu.corpus, "bleu:corpus,distinct:ngrams,tok:13a,case:lower"

    metrics = {f"bleu-{n}": bleu_form(said, wanted, n) for n in (2, 3)}
    metrics |= rouge.statistics(*texts)
    for n in (2, 3, 4):
        metrics[f"distinct-{n}"] = diversity.distinct(said, n, per_response=protocol == "paper")
    metrics["top-reply-share"] = diversity.top_reply_share(said)
    return Scores(digest(labels), options, [example.dialogue for example in labels], metrics)


def remarks(responses: Sequence[str]) -> list[str]:
    """What `score` took out of the responses, and how many are empty."""
    answers = [without_reasoning(response) for response in responses]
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
