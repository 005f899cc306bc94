"""Puts a log's messages in order: by their `turn`, by their times, and otherwise as they stand."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby, pairwise
from typing import Any

from ..common.errors import InputError
from ..files.fields import MISSING, plain
from .messages import Placed

_TIME_NAMES = (
    *("timestamp", "createdat", "sentat", "created", "createtime", "createdtime", "createdon", "creationtime"),
    *("senttime", "messagetime", "eventtime", "timestampms", "timestamputc", "datetime", "ts", "time", "date"),
)
"""As `plain` gives them, the likeliest first. A time at which a message was edited is not among them."""
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-] ?(\d{1,2})[./-] ?\d{2}")
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?", re.IGNORECASE)
_LONGEST_CHAT_BY_THE_CLOCK = 6 * 3600
"""In seconds. Times of day that lie further apart may stand on two sides of midnight or noon."""
_EARLIEST_DAY_NUMBER = 30_000
"""A spreadsheet's number for a day in 1982. A smaller number under the name `time` may be a duration."""
_NO_TURNS = ("system", "tool")
_REMEDY = "Write times as 2026-12-01T10:00:00, or number the messages in a column turn."

Messages = list[Placed]


def in_order(dialogues: Sequence[Messages]) -> tuple[list[Messages], list[str]]:
    """Each dialogue's messages, oldest first, and the names of the fields whose times were used.

    Messages with equal times keep the file's order, which is read backwards if most of its times fall.
    """
    names = _names_of_the_time(dialogues)
    texts = [[_time_text(message.rest, names) for message in messages] for messages in dialogues] if names else []
    if not any(len(set(filter(None, own))) > 1 for own in texts):
        return [_by_turn(messages) for messages in dialogues], []
    first, *others = (_by_time(dialogues, texts, names[-1], _reader(day_first)) for day_first in _readings(texts))
    for other in others:
        for one, another in zip(first, other, strict=True):
            if one != another:
                where = one[0].where + names[0]
                raise InputError(f"{where}: the order depends on whether the day or the month comes first. {_REMEDY}")
    return first, names


def _by_turn(messages: Messages) -> Messages:
    lacking = [message for message in messages if message.turn is None]
    if 0 < len(lacking) < len(messages):
        raise InputError(f"{lacking[0].at('turn')}: it is empty, and other rows of this dialogue have one. Fill it in.")
    return sorted(messages, key=lambda message: message.turn or 0)


def _names_of_the_time(dialogues: Sequence[Messages]) -> list[str]:
    """The likeliest field that varies within a dialogue. A `date` and a `time` of day are read together."""
    present = {name for messages in dialogues for message in messages for name in message.rest}
    names = [name for usual in _TIME_NAMES for name in sorted(present) if plain(name) == usual]
    for name in names:
        texts = [{_time_text(message.rest, [name]) for message in messages} - {""} for messages in dialogues]
        if not any(len(own) > 1 for own in texts):
            continue
        values = set().union(*texts)
        if plain(name) == "time" and all(map(_may_be_a_duration, values)):
            continue
        if all(map(_CLOCK.fullmatch, values)):
            return [*(other for other in names if plain(other) == "date"), name][-2:]
        return [name]
    return []


def _may_be_a_duration(text: str) -> bool:
    number = _number(text.removesuffix("ms").removesuffix("s").strip())
    return number is not None and number < _EARLIEST_DAY_NUMBER


def _time_text(fields: Mapping[str, Any], names: Sequence[str]) -> str:
    """Empty if one of the fields is."""
    parts = ["" if fields.get(name) is None else str(fields[name]).strip() for name in names]
    return "" if any(not part or part.lower() in (*MISSING, "nat") for part in parts) else " ".join(parts)


def _readings(texts: Sequence[Sequence[str]]) -> list[bool]:
    """Whether the day comes first in dates such as 01/12/2026: one answer if the file shows it, or else both."""
    dates = [found for own in texts for text in own if (found := _DAY_AND_MONTH.match(text))]
    month_may_lead, day_may_lead = (all(int(date[place]) <= 12 for date in dates) for place in (1, 2))
    return [False, True] if dates and month_may_lead == day_may_lead else [not month_may_lead]


def _reader(day_first: bool) -> Callable[[str], float]:
    """From a time's text to a number that grows with it. It raises `ValueError` for a text that is no time."""

    def seconds(text: str) -> float:
        if (number := _number(text)) is not None:
            return number
        moment = _moment(text, day_first and bool(_DAY_AND_MONTH.match(text)))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    return seconds


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?(e\+?\d+)?", text, re.IGNORECASE) else None


def _moment(text: str, day_first: bool) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil import parser

    with warnings.catch_warnings(action="ignore"):  # about a zone's name that it does not know, such as CET
        moment: datetime = parser.parse(text, dayfirst=day_first, default=datetime(2000, 1, 1))
    return moment


def _by_time(
    dialogues: Sequence[Messages], texts: Sequence[Sequence[str]], name: str, read: Callable[[str], float]
) -> list[Messages]:
    times = [
        [_time(message, text, name, read) for message, text in zip(messages, own, strict=True)]
        for messages, own in zip(dialogues, texts, strict=True)
    ]
    steps = [later - time for own in times for time, later in pairwise(it for it in own if it is not None)]
    falls = sum(step < 0 for step in steps) > sum(step > 0 for step in steps)
    direction = -1 if falls and not all(map(_is_timed_by_exchange, dialogues, times)) else 1
    ordered = []
    for messages, own_times, own_texts in zip(dialogues, times, texts, strict=True):
        is_clock = all(map(_CLOCK.fullmatch, filter(None, own_texts)))
        ordered.append(_by_turn(_sorted(messages[::direction], own_times[::direction], name, is_clock=is_clock)))
    return ordered


def _is_timed_by_exchange(messages: Messages, times: Sequence[float | None]) -> bool:
    """Whether each time has a customer's message and then its reply. Those stay so, although the newest come first."""
    turns = [(time, message) for time, message in zip(times, messages, strict=True) if message.role not in _NO_TURNS]
    groups = [[message.speaker for _, message in group] for _, group in groupby(turns, lambda turn: turn[0])]
    exchange = ["seeker", "recommender"]
    return groups[:1] in ([], [exchange], [["seeker"]]) and all(group == exchange for group in groups[1:])


def _time(message: Placed, text: str, name: str, read: Callable[[str], float]) -> float | None:
    try:
        return read(text) if text else None
    except (ValueError, OverflowError):
        if message.turn is not None:
            return None
        raise InputError(f"{message.where}{name}: '{text[:40]}' is no time. {_REMEDY}") from None


def _sorted(messages: Messages, times: Sequence[float | None], name: str, *, is_clock: bool) -> Messages:
    """Raises `InputError` if they must be moved, and their times do not say where to."""
    known = [time for time in times if time is not None]
    if known == sorted(known):
        return messages
    untimed = [m for m, time in zip(messages, times, strict=True) if time is None and m.role not in _NO_TURNS]
    if untimed or (is_clock and max(known) - min(known) > _LONGEST_CHAT_BY_THE_CLOCK):
        if all(message.turn is not None for message in messages):
            return messages
        if untimed:
            raise InputError(f"{untimed[0].where}{name}: it is empty, and the dialogue's times are out of order.")
        raise InputError(f"{messages[0].where}{name}: the times are hours apart and have no date. {_REMEDY}")
    places = sorted(range(len(messages)), key=lambda place: (times[place] is not None, times[place] or 0))
    return [messages[place] for place in places]
