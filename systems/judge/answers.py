"""Reads a judge's answer. One that could mean two things is not read at all."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...datasets.reasoning import without_reasoning
from ..llm.messages import Reply

_SCALE = re.compile(r"(?<![\d.])1 ?(?:-|\u2013|to) ?\d\b|(?:/|\bout of) ?\d\b")
"""As in "from 1 to 5", "4/5" and "4 out of 5"."""
_LABEL = r"(?i:rating|score|answer|verdict|winner)(?: is)?\W{1,6}"


class Answer(NamedTuple):
    shares: Sequence[float]
    """Each option's part of the probability that they have together."""
    has_probabilities: bool
    """If not, the option that was written has all."""


def read_answer(reply: Reply, options: Sequence[str]) -> Answer | None:
    """A back end's probabilities are for the first option in the text, so they count only if that is the answer."""
    text = without_reasoning(reply.text).text
    choice = "|".join(options)
    written = _written(_SCALE.sub(" ", text), rf"(?<![\w.-])({choice})(?!\w|[.,]\d)")
    if written is None:
        return None
    first = re.findall(rf"(?<![^\W\d])(?:{choice})(?![^\W\d])", text, re.IGNORECASE)[0]
    if reply.probabilities and first == written and (total := sum(reply.probabilities)):
        return Answer([probability / total for probability in reply.probabilities], True)
    return Answer([float(option == written) for option in options], False)


def _written(text: str, option: str) -> str | None:
    """The option after a word such as "Rating:", or one that opens the text by itself, or the only one in it."""
    if labelled := re.findall(_LABEL + option, text):
        return str(labelled[-1])
    if opening := re.match(rf"\W*{option}(?! ?\w)", text):
        return opening[1]
    found = {match[1] for match in re.finditer(option, text) if not _is_article(match)}
    return found.pop() if len(found) == 1 else None


def _is_article(match: re.Match[str]) -> bool:
    """Whether it is the "A" of "A close call", and not that of "A is better"."""
    following = match.string[match.end() :]
    return match[1] == "A" and re.match(r" (?!(is|was|did|does|wins|and|or)\b)[a-z]", following) is not None
