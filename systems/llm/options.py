"""A question that has a fixed set of answers: the schema of its reply, and how that reply is read."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...datasets.reasoning import without_reasoning
from .messages import Reply
from .statements import LABELS, Stated, stated_option
from .structure import choice_of, json_in, object_schema


class Choice(NamedTuple):
    shares: Sequence[float]
    """Each option's part of the probability that they have together."""
    has_probabilities: bool
    """Whether the back end gave probabilities. If not, the option that was written has the share 1."""


def choice_schema(options: Sequence[str]) -> str:
    return json.dumps(object_schema({"answer": choice_of(options)}))


def shares_of(reply: Reply) -> list[float] | None:
    """Each option's part of the probability that they have together, if the back end gave any."""
    total = sum(reply.probabilities or ())
    return [probability / total for probability in reply.probabilities or ()] if total else None


def read_choice(reply: Reply, options: Sequence[str], *, at_answer: bool = False, subject: str = "") -> Choice | None:
    """Read a reply that has one reading, and return None for any other.

    Probabilities count only if they were taken where the answer stands. They are those of the reply's start, unless
    `at_answer` says that the back end has looked for that place. `subject` is what is rated.
    """
    text = without_reasoning(reply.text).text.lstrip()
    written = written_option(text, options, subject)
    if written is None:
        return None
    shares = shares_of(reply) if at_answer or written.start == 0 else None
    if shares and shares[options.index(written.option)]:
        return Choice(shares, True)
    return Choice([float(option == written.option) for option in options], False)


def written_option(text: str, options: Sequence[str], subject: str = "") -> Stated | None:
    """The answer in a reply without reasoning, which is a JSON object or prose."""
    value = json_in(text)
    return (
        _in_object(value, text, options, subject) if isinstance(value, dict) else stated_option(text, options, subject)
    )


def _in_object(fields: dict[str, Any], text: str, options: Sequence[str], subject: str) -> Stated | None:
    """The answer in a JSON object: the one field that is named as such.

    The others may only be texts, since a number could be on another scale.
    """
    labels = LABELS | {"better", *subject.lower().split("-")}
    answers = [
        (key, stated_option(value if isinstance(value, str) else json.dumps(value), options, subject))
        for key, value in fields.items()
        if not labels.isdisjoint(re.findall(r"[a-z]+", key.lower())) or not isinstance(value, str)
    ]
    if len(answers) != 1:
        return None
    ((key, stated),) = answers
    field = re.search(rf'"{re.escape(key)}"\s*:\s*"?', text)
    if stated is None or field is None or labels.isdisjoint(re.findall(r"[a-z]+", key.lower())):
        return None
    return Stated(stated.option, field.end() + stated.start)
