"""Shortens the turns of a dialogue for a prompt."""

import re
from collections.abc import Sequence

from ...datasets import Turn

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])")
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")


def without_statements(turns: Sequence[Turn]) -> list[Turn]:
    """The seeker's turns whole, and of the recommender's only the questions, to which a short answer may refer."""
    kept = []
    for turn in turns:
        if turn.speaker == "seeker":
            kept.append(turn)
        elif questions := [part for part in _SENTENCE_END.split(turn.text) if part.endswith(_QUESTION_MARKS)]:
            kept.append(turn._replace(text=" ".join(questions)))
    return kept
