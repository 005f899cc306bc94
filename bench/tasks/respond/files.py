"""Responses in a file: a record for each example, or one response a line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ....datasets import InputError
from ....datasets.files.fields import Text
from ....datasets.files.user_file import UserFile
from ..prediction_files import Identified, Pairs, Placed


class Written(NamedTuple):
    """A response as its file has it."""

    text: str
    label: str | None = None
    """The reference that a log has beside it."""


class _Response(Identified):
    text: Text


def read_responses(file: UserFile, records: Placed) -> Pairs:
    """Each example's text."""
    rows = (file.parse(_Response, where, record) for where, record in records)
    return [(row.id, Written(row.text)) for row in rows]


def require_plain_responses(file: UserFile, ids: Sequence[str]) -> None:
    """Refuse lines that hold more than a response, which would be scored as if it were part of one."""
    lines = [line.strip() for _, line in file.file.filled_lines()]
    known = {id.lower() for id in ids}
    with_id = sum(not known.isdisjoint(re.split(r"""[\s,;|"'{}()\[\]]+""", line.lower())) for line in lines)
    if with_id > len(lines) / 2:
        raise InputError(
            f"{file.name} is read as one response a line, but its lines hold example ids. Give it a header, id,text, "
            "and add --layout csv. To score the lines as they are, add --layout text."
        )
    if lines and all(re.fullmatch(r"""\[?\s*(["']).*\1\s*\]?,?""", line) for line in lines):
        raise InputError(
            f"{file.name} is read as one response a line, but every line is in quotation marks, as in CSV or JSON. "
            "Take them away or, to score them too, add --layout text."
        )


def read_lines(file: UserFile, ids: Sequence[str]) -> Pairs:
    """An empty line is an empty response, except after the last one."""
    lines = file.file.lines()
    while len(lines) > len(ids) and not lines[-1].strip():
        lines.pop()
    if len(lines) != len(ids):
        raise InputError(
            f"{file.name} has {len(lines):,} lines, and there are {len(ids):,} examples ({', '.join(ids[:3])}, ...). "
            "Write one response a line, in the order of `bench export`."
        )
    return list(zip(ids, map(Written, lines), strict=True))
