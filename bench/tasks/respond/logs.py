"""Logs such as UniCRS's, which have no ids: a line `{"pred", "label"}` for each example, in order."""

import re
from collections import Counter
from collections.abc import Sequence

from ....datasets import InputError
from ....datasets.files.fields import Fields, Text
from ....datasets.files.user_file import UserFile
from ....datasets.model import MASK
from ....datasets.text import spaced
from ..base import Line
from ..cleaning import cleaned
from ..prediction_files import Identified, Pairs, Placed
from .files import Written

_SPEAKER = "System:"
"""UniCRS writes it before both sides. The `paper` protocol puts it back."""
_LEAST_SHARED = 0.5
"""The share of its words that a label must have in common with its reference, or the reference with it.

A log's labels may be cut short, or have other titles masked than the references have.
"""
_EXCERPT = 60


class _Logged(Fields):
    other_names = {"text": Identified.other_names["text"], "label": "reference target gold"}
    text: Text
    label: Text


def log_records(file: UserFile) -> Placed:
    """The file's records if they have responses and labels but no ids, and otherwise none."""
    try:
        records = file.records(_Logged.names("text"), _Logged.names("label"))
        where, first = next(records)
    except (InputError, StopIteration):
        return []  # reading it as a file with ids says what is wrong
    is_log = _Logged.holds("text", first) and _Logged.holds("label", first) and not Identified.holds("id", first)
    return [(where, first), *records] if is_log else []


def read_log(file: UserFile, records: Placed, ids: Sequence[str]) -> Pairs:
    rows = [file.parse(_Logged, where, record) for where, record in records]
    if len(rows) != len(ids):
        raise InputError(
            f"{file.name} has no ids and {len(rows):,} records, and there are {len(ids):,} examples. Choose the "
            "--split that it was made on, or give each record its id from `bench export`."
        )
    if all(row.label.startswith(_SPEAKER) for row in rows):
        file.note(f"The speaker's label ({_SPEAKER}) that the log has before both sides was taken out.")
        written = [Written(row.text.removeprefix(_SPEAKER), row.label.removeprefix(_SPEAKER)) for row in rows]
    else:
        written = [Written(row.text, row.label) for row in rows]
    return list(zip(ids, written, strict=True))


def require_same_order(file: UserFile, labels: Sequence[str], examples: Sequence[Line]) -> None:
    """Refuse a log in which a label is another example's reference, or is unlike its own."""
    given = [_words(text) for text in cleaned(labels).texts]
    wanted = [_words(text) for text in cleaned([example["reference"] for example in examples]).texts]
    differing = [place for place in range(len(given)) if given[place] != wanted[place]]
    unmatched = {wanted[place] for place in differing}
    for place in differing:
        if (given[place] in unmatched and given[place] != (MASK,)) or not _are_alike(given[place], wanted[place]):
            raise InputError(
                f"{file.name} is not in the order of the examples. Record {place + 1:,} has the label "
                f"'{labels[place].strip()[:_EXCERPT]}', and the reference of {examples[place]['id']} is "
                f"'{examples[place]['reference'][:_EXCERPT]}'. Choose the --dataset and --split that it was made on, "
                "or give each record its id from `bench export`."
            )
    file.note("Its labels show that it is in the order of the examples.")
    if differing:
        file.note(f"{len(differing):,} of its labels differ a little from the references, which are what is scored.")


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(rf"{MASK}|\w+", spaced(text).lower()))


def _are_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    """A mask may stand for any words."""
    shorter, longer = sorted(
        (Counter(word for word in text if word != MASK) for text in (one, other)), key=Counter.total
    )
    if not shorter:
        return MASK in one or MASK in other
    return (shorter & longer).total() > _LEAST_SHARED * shorter.total()
