"""Puts a log's messages in order: by their `turn`, by their times, and otherwise as they stand."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from ...core.errors import InputError
from .messages import Placed
from .times import CLOCK, SMALL_NUMBERS, YEARLESS, Time, day_first_readings, read_time, time_names, time_text

_HOUR, _DAY = 3600, 86_400
_PERIODS = {CLOCK: (_DAY, 12 * _HOUR), YEARLESS: (366 * _DAY, 7 * _DAY)}
"""For each notation whose times start again, as a clock's do: the seconds after which they may."""
_LONGEST_CHAT = {CLOCK: 6 * _HOUR, YEARLESS: 3 * _DAY}
"""In seconds. Times of these notations that lie further apart may stand on two sides of a new day or year."""
_NO_TURNS = ("system", "tool")
_REMEDY = "Write times as 2026-12-01T10:00:00Z, or number the messages in a field turn."

Messages = list[Placed]
Times = Sequence[Time | None]


def in_order(dialogues: Sequence[Messages]) -> tuple[list[Messages], list[str]]:
    """Each dialogue's messages, oldest first, and the names of the fields whose times were used.

    Messages with equal times keep the file's order, which is read backwards if most of its times fall.
    """
    names = time_names([[message.rest for message in messages] for messages in dialogues])
    if not names:
        return [_by_turn(messages) for messages in dialogues], []
    texts = [[time_text(message.rest, names) for message in messages] for messages in dialogues]
    readings = day_first_readings(text for dialogue in texts for text in dialogue)
    first, *others = (_by_time(dialogues, texts, names[-1], day_first) for day_first in readings)
    for other in others:
        for one, another in zip(first, other, strict=True):
            if one != another:
                where = one[0].where + names[0]
                raise InputError(f"{where}: the order depends on whether the day or the month comes first. {_REMEDY}")
    return first, names


def _by_turn(messages: Messages) -> Messages:
    numbered = [message for message in messages if message.turn is not None]
    lacking = [message for message in messages if message.turn is None and message.role not in _NO_TURNS]
    if numbered and lacking:
        raise InputError(f"{lacking[0].at('turn')}: it is empty, and other rows of this dialogue have one. Fill it in.")
    return sorted(messages, key=lambda message: message.turn or 0)


def _by_time(
    dialogues: Sequence[Messages], texts: Sequence[Sequence[str]], name: str, day_first: bool
) -> list[Messages]:
    times = [_times(*dialogue, name, day_first) for dialogue in zip(dialogues, texts, strict=True)]
    steps = [later.seconds - time.seconds for sent_at in times for time, later in pairwise(filter(None, sent_at))]
    falls = sum(step < 0 for step in steps) > sum(step > 0 for step in steps)
    direction = -1 if falls and not all(map(_is_timed_by_exchange, dialogues, times)) else 1
    ordered = []
    for messages, sent_at in zip(dialogues, times, strict=True):
        try:
            ordered.append(_by_turn(_sorted(messages[::direction], sent_at[::direction], name)))
        except InputError:
            if any(message.turn is None for message in messages):
                raise
            ordered.append(_by_turn(messages))
    return ordered


def _times(messages: Messages, texts: Sequence[str], name: str, day_first: bool) -> Times:
    """Each message's time. If one side's are whole seconds, all are cut to those: replies may come within one."""
    times: list[Time | None] = []
    for message, text in zip(messages, texts, strict=True):
        try:
            times.append(read_time(text, day_first) if text else None)
        except (ValueError, OverflowError):
            if message.turn is None:
                raise InputError(f"{message.where}{name}: '{text[:40]}' is no time. {_REMEDY}") from None
            times.append(None)
    timed = [(message.role, time) for message, time in zip(messages, times, strict=True) if time]
    with_fractions = {role for role, time in timed if time.seconds % 1}
    is_count_of_seconds = all(time.notation != SMALL_NUMBERS for _, time in timed)
    if is_count_of_seconds and with_fractions and with_fractions != {role for role, _ in timed}:
        return [time and time._replace(seconds=time.seconds // 1) for time in times]
    return times


def _is_timed_by_exchange(messages: Messages, times: Times) -> bool:
    """Whether each time has a customer's message and then its reply. Those stay so, although the newest come first."""
    turns = [(time, message) for time, message in zip(times, messages, strict=True) if message.role not in _NO_TURNS]
    groups = [[message.speaker for _, message in group] for _, group in groupby(turns, lambda turn: turn[0])]
    exchange = ["seeker", "recommender"]
    return groups[:1] in ([], [exchange], [["seeker"]]) and all(group == exchange for group in groups[1:])


def _sorted(messages: Messages, times: Times, name: str) -> Messages:
    """The messages by time. Raises `InputError` if they must be moved, and their times do not say where to."""
    known = [time.seconds for time in times if time]
    if known == sorted(known):
        return messages
    where = messages[0].where + name
    notation, *others = sorted({time.notation for time in times if time})
    if others:
        raise InputError(f"{where}: the dialogue has both {notation} and {others[0]}, in no order. {_REMEDY}")
    if notation in _PERIODS and max(known) - min(known) > _LONGEST_CHAT[notation]:
        for direction in (1, -1):
            steps = [int(later - time) for time, later in pairwise(known[::direction])]
            if any(sum(step % period for step in steps) <= _LONGEST_CHAT[notation] for period in _PERIODS[notation]):
                return messages[::direction]
        raise InputError(f"{where}: these {notation} do not show the messages' order. {_REMEDY}")
    for message, time in zip(messages, times, strict=True):
        if not time and message.role not in _NO_TURNS:
            raise InputError(f"{message.where}{name}: it is empty, and the dialogue's times are out of order.")
    placed = sorted(zip(times, messages, strict=True), key=lambda pair: (1, pair[0].seconds) if pair[0] else (0, 0))
    return [message for _, message in placed]
