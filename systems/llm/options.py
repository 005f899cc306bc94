"""Reads the reply to a question that has a fixed set of answers."""

import re
from collections.abc import Sequence

from ...datasets.reasoning import without_reasoning
from .messages import Reply


def read_options(reply: Reply, options: Sequence[str]) -> list[float] | None:
    """Each option's share of the probability that the options have together.

    Where the back end gives no probabilities, the first option that the reply has as a word gets all. Returns None if
    it has none.
    """
    if reply.probabilities and (total := sum(reply.probabilities)):
        return [probability / total for probability in reply.probabilities]
    words = "|".join(f"({re.escape(option)})" for option in options)
    found = re.search(rf"(?<!\w)(?:{words})(?!\w)", without_reasoning(reply.text).text, re.IGNORECASE)
    return None if found is None else [float(written is not None) for written in found.groups()]
