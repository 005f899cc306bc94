"""Finds the field that says when a log's messages were sent, and reads its times."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple

from ..files.fields import MISSING, plain

Fields = Mapping[str, Any]
"""A message's other fields."""

CLOCK, YEARLESS, ABSOLUTE, LOCAL = "times of day", "dates without a year", "times with a zone", "times without a zone"
SMALL_NUMBERS = "small numbers"
"""The notation of a spreadsheet's days, or seconds from a chat's start."""

_MOMENT = "timestamp|time|stamp|date|ts"
_EVENT = "sent|send|created|create|creation|received|inserted|logged|posted"
_TIME_NAME = re.compile(
    rf"(?=.*(?:{_MOMENT}|{_EVENT}))(?:{_MOMENT}|{_EVENT}|at|on|utc|ms|iso|epoch|unix|local|message|msg|event)+"
)
"""A time field's name, as `plain` gives it. An edit's time, a duration or a date of delivery has another word in it."""
_ENVELOPES = ("metadata", "meta")
_WRAPPED = ("$date", "$numberLong", "_seconds", "seconds")
"""Where MongoDB and Firestore keep a time, in an object."""
_DAY_AND_MONTH = re.compile(r"\[?(\d{1,2})[./-] ?(\d{1,2})[./-] ?\d{2}")
_TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s?([ap]\.?m\.?)?", re.IGNORECASE)
_DECORATION = re.compile(r"\(.*\)$|(?<=.)\[.*\]$|[\[\]@日]|GMT(?=[+-]\d)| [A-Z]\w+/\w+$|(?<=/\d{4}):")
"""What programs write around a time, such as the name of a zone after its offset."""
_EARLIEST_DAY_NUMBER = 30_000
"""A spreadsheet's number for a day in 1982. A smaller number under the name `time` may be a duration."""
_EPOCH_SECONDS = 10**8, 10**11
"""The range of seconds since 1970. A larger number counts thousandths, or smaller parts."""
_NO_YEAR = 1904
"""A leap year in which no chat took place."""


class Time(NamedTuple):
    seconds: Decimal
    notation: str
    """Times can be compared only if they have the same one."""


def time_names(dialogues: Sequence[Sequence[Fields]]) -> list[str]:
    """The likeliest field that varies within a dialogue. A `date` and a `time` of day are read together."""
    present = {name for messages in dialogues for fields in messages for name in _names(fields)}
    timely = (name for name in present if _TIME_NAME.fullmatch(plain(name.rpartition(".")[2])))
    names = sorted(timely, key=lambda name: (plain(name) in ("time", "date"), plain(name) != "timestamp", name.lower()))
    for name in sorted(names, key=lambda name: plain(name) == "date"):
        texts = [{time_text(fields, [name]) for fields in messages} - {""} for messages in dialogues]
        values = set().union(*texts)
        if not any(len(distinct) > 1 for distinct in texts) or _are_no_times(name, values):
            continue
        if all(map(_TIME_OF_DAY.fullmatch, values)):
            return [*(other for other in names if "date" in plain(other) and other != name), name][-2:]
        return [name]
    return []


def time_text(fields: Fields, names: Sequence[str]) -> str:
    """The named fields' texts, joined by spaces. It is empty if one of them is."""
    parts = [_text(fields, name) for name in names]
    return "" if any(not part or part.lower() in MISSING or part == "NaT" for part in parts) else " ".join(parts)


def day_first_readings(texts: Iterable[str]) -> list[bool]:
    """Whether the day comes first in dates such as 01/12/2026: one answer if the texts show it, or else both."""
    dates = [match for text in texts if (match := _DAY_AND_MONTH.match(text))]
    month_may_lead, day_may_lead = (all(int(date[place]) <= 12 for date in dates) for place in (1, 2))
    return [False, True] if dates and month_may_lead == day_may_lead else [not month_may_lead]


def read_time(text: str, day_first: bool) -> Time:
    """Parse a time. Raises `ValueError` or `OverflowError` for a text that is no time."""
    if (number := _number(text)) is not None:
        while number >= _EPOCH_SECONDS[1]:
            number /= 1000
        return Time(number, ABSOLUTE if number >= _EPOCH_SECONDS[0] else SMALL_NUMBERS)
    moment, zone = _moment(text, day_first and bool(_DAY_AND_MONTH.match(text)))
    seconds = Decimal(f"{moment.replace(tzinfo=moment.tzinfo or UTC).timestamp():.6f}")
    if moment.year == _NO_YEAR:
        return Time(seconds, CLOCK if _TIME_OF_DAY.fullmatch(text) else YEARLESS)
    return Time(seconds, ABSOLUTE if moment.tzinfo else f"times in {zone}" if zone else LOCAL)


def _names(fields: Fields) -> Iterable[str]:
    yield from fields
    for outer in _ENVELOPES:
        if isinstance(fields.get(outer), Mapping):
            yield from (f"{outer}.{name}" for name in fields[outer])


def _text(fields: Fields, name: str) -> str:
    outer, _, inner = name.partition(".")
    value = fields[outer].get(inner) if inner and isinstance(fields.get(outer), Mapping) else fields.get(name)
    while isinstance(value, Mapping) and (key := next((key for key in _WRAPPED if key in value), None)):
        value = value[key]
    return "" if value is None else str(value).strip()


def _are_no_times(name: str, values: set[str]) -> bool:
    """Whether they may be durations under the name `time`, or a yes or no under a name such as `sent`."""
    numbers = [_number(value.removesuffix("ms").removesuffix("s").strip()) for value in values]
    are_small = all(number is not None and number < _EARLIEST_DAY_NUMBER for number in numbers)
    if re.search("stamp|ts", plain(name)):
        return False
    return are_small or not any(re.search(r"\d", value) for value in values)


def _number(text: str) -> Decimal | None:
    is_number = re.fullmatch(r"\d{1,30}([.,]\d+)?(e\+?\d\d?)?", text, re.IGNORECASE)
    return Decimal(text.replace(",", ".")) if is_number else None


def _moment(text: str, day_first: bool) -> tuple[datetime, str]:
    """The time, and the name of its zone if that gives no offset, as CST does not."""
    with suppress(ValueError):
        return datetime.fromisoformat(text), ""
    from dateutil import parser, tz

    zones = []

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        zones.append(name or "")
        fixed: tzinfo | None = None if offset is None else tz.tzoffset(name, offset)
        return fixed

    bare = re.sub("[年月]", "-", _DECORATION.sub(" ", text))
    moment: datetime = parser.parse(bare, dayfirst=day_first, default=datetime(_NO_YEAR, 1, 1), tzinfos=zone)
    return moment, "".join(zones)
