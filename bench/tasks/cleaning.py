"""Leaves of a text only what was said. Responses and references go through it alike, and so do replies in a talk."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...datasets.model import MASK
from ...datasets.reasoning import Answer, without_reasoning
from ...datasets.text import clean
from ...datasets.titles.masks import with_one_mask

_ROLE = r"(?:assistant|system|recommender|chatbot|bot|agent|ai|model|gpt|response)"
_CONTROL = (
    r"(?:s|bos|eos|sos|eot|eou|eod|pad|null|sep|cls|start|end|inst|endoftext|extra_id_\d+"
    r"|(?:start|begin|end)_of_[a-z]+)"
)
"""What tokenisers call the tokens that stand for no word. The unknown-word token stands for one, so it stays."""
_BARRED = r"<[|\uff5c][^<>|\uff5c\s]{1,40}[|\uff5c]>"
_UNDERSCORED = r"(?-i:(?<!\w)_(?:GO|EOS|PAD|eos|pad)_(?!\w))|\A_go_"
"""Within a sentence, `_go_` may be a word in italics."""
_SPECIAL_TOKEN = re.compile(
    r"(?=[<_\[])(?:"  # each form starts so, and saying it here makes the search far quicker
    rf"(?:<\|(?:im_start|start|start_header_id)\|>|<start_of_turn>){_ROLE}\b"  # a chat template's header
    rf"|{_BARRED}|</?{_CONTROL}>|<[se]os_[a-z]{{1,2}}>|{_UNDERSCORED}|__{_CONTROL}__"
    rf"|(?-i:\[/?(?=[A-Z]{{3}}))(?:{_CONTROL})\]|\[end of text\])",
    re.IGNORECASE,
)
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]{0,20}[A-Za-z]|\x00")
_NAME = r"[^\W\d_][\w.-]{0,24}(?: [\w.-]{1,25}){0,2}"
_LABEL = re.compile(
    rf"(?:#{{1,6}} )?(?:[*_\[]{{0,2}}(?P<name>{_NAME})(?: \([\w .-]{{1,25}}\))?[*_\]]{{0,2}} ?"
    r"[:\uff1a](?!//|(?<=\d:)\d)(?:\*\*|__|\*(?= ))?"
    rf"|[\[<]?(?P<enclosed>{_ROLE})(?:[\]>]:?| -(?= ))) ?",
    re.IGNORECASE,
)
"""`System:`, `**Kettle Bot:**`, `### Response:` or `[assistant]`, but not the start of an address or a time."""
_EMPHASISED_MASK = re.compile(rf"(\*{{1,3}}){MASK}\1")
_REMEMBERED = 2**16
"""The runs of a table have the same references, and a weak responder repeats itself."""
_NEARLY_ALL = 0.8
_FEWEST_TEXTS = 3
"""A name that is no role is a label only before this many different texts. Otherwise it may be a title's start."""
_SINGLE_QUOTES, _DOUBLE_QUOTES = "\u2018\u2019\u201a\u201b\u2039\u203a\u02bc", "“”„‟«»"
_STRAIGHT = str.maketrans(dict.fromkeys(_SINGLE_QUOTES, "'") | dict.fromkeys(_DOUBLE_QUOTES, '"'))
_ACCENT_AS_APOSTROPHE = re.compile(r"(?<=\w)[\u00b4`](?=(?:t|s|m|re|ve|ll|d)\b)")
_TREEBANK_QUOTE = re.compile(r"(?<!\S)(?:``|'')(?!\S)")
_SPLIT_APOSTROPHE = re.compile(r" ' (?=(?:t|s|m|re|ve|ll|d)\b)", re.IGNORECASE)
_SPACE_BEFORE_CLITIC = re.compile(r" (?=(?:n't|'s|'m|'re|'ve|'ll|'d)\b)", re.IGNORECASE)


class Cleaned(NamedTuple):
    """One side's texts, and what was taken out of them."""

    texts: list[str]
    answers: list[Answer]
    """Each text as it was once its reasoning was gone."""
    tokens: list[list[str]]
    """Each text's special tokens."""
    labels: list[str]
    """The speaker's label of each text that had one."""
    respelled: int
    """How many texts had their quotation marks or clitics changed."""


def cleaned(texts: Sequence[str]) -> Cleaned:
    """Without reasoning, special tokens and a speaker's label, and with one spelling of masks, quotes and clitics."""
    parts = list(map(_without_tokens, texts))
    labels = _speakers_labels([spoken for _, _, spoken in parts])
    spelled = [_spelled(spoken.removeprefix(label)) for (_, _, spoken), label in zip(parts, labels, strict=True)]
    return Cleaned(
        texts=[text for text, _ in spelled],
        answers=[answer for answer, _, _ in parts],
        tokens=[tokens for _, tokens, _ in parts],
        labels=[label.strip() for label in labels if label],
        respelled=sum(has_changed for _, has_changed in spelled),
    )


@lru_cache(_REMEMBERED)
def _without_tokens(text: str) -> tuple[Answer, list[str], str]:
    """The answer that follows any reasoning, its special tokens, and its text without them."""
    answer = without_reasoning(_decoded(text))
    tokens = _SPECIAL_TOKEN.findall(answer.text)
    return answer, tokens, " ".join((_SPECIAL_TOKEN.sub(" ", answer.text) if tokens else answer.text).split())


@lru_cache(_REMEMBERED)
def _spelled(text: str) -> tuple[str, bool]:
    """With one spelling, and whether that changed more than its masks."""
    masked = _with_plain_masks(text)
    respelled = _respelled(masked)
    return respelled, respelled != masked


def _with_plain_masks(text: str) -> str:
    """A mask loses its emphasis, as a title does when it is masked."""
    return _EMPHASISED_MASK.sub(MASK, with_one_mask(text))


def _decoded(text: str) -> str:
    return unicodedata.normalize("NFC", clean(_TERMINAL_CODE.sub("", text)))


def _speakers_labels(texts: Sequence[str]) -> list[str]:
    """For each text, the label that opens it. All are empty unless one speaker's opens nearly every text."""
    matches = [_LABEL.match(text) for text in texts]
    names = [_speaker(label) if label else "" for label in matches]
    for name, count in Counter(filter(None, names)).most_common(1):
        labelled = {text for text, speaker in zip(texts, names, strict=True) if speaker == name}
        if count >= _NEARLY_ALL * sum(map(bool, texts)) and (name == "assistant" or len(labelled) >= _FEWEST_TEXTS):
            pairs = zip(matches, names, strict=True)
            return [label[0] if label and speaker == name else "" for label, speaker in pairs]
    return [""] * len(texts)


def _speaker(label: re.Match[str]) -> str:
    """All the names of the recommender's role are one speaker."""
    name = (label["name"] or label["enclosed"]).lower()
    return "assistant" if re.fullmatch(_ROLE, name) else name


def _respelled(text: str) -> str:
    text = _ACCENT_AS_APOSTROPHE.sub("'", text if text.isascii() else text.translate(_STRAIGHT))
    text = _SPLIT_APOSTROPHE.sub("'", _TREEBANK_QUOTE.sub('"', text))
    return _SPACE_BEFORE_CLITIC.sub("", text)
