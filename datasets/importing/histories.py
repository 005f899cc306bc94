"""Finds the chats of traces that name no session. A call of the model repeats the one that it goes on from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...core.digest import digest
from ..own.times import read_time
from .exchanges import Excerpt, Exchange


class History(NamedTuple):
    """How far a step's chat had come. Steps are taken in the order of the first three fields."""

    seconds: float
    turns: int
    calls: int
    trace: str
    before: str
    after: str
    """Digests of the chat before the step and after it."""

    @classmethod
    def of(cls, excerpt: Excerpt, answer: Exchange, *, awaits_tool: bool) -> "History":
        """`answer` is what the step added. With `awaits_tool`, that ends on a call, so the turn goes on."""
        exchanges, seconds = excerpt.exchanges, 0.0
        with suppress(ValueError, OverflowError):  # the chat's own order is checked once it is whole
            seconds = float(read_time(excerpt.time, day_first=True).seconds)
        calls = exchanges[-1].calls
        earlier_calls = calls[: len(calls) - len(answer.calls)]
        before = _mark(exchanges, earlier_calls) if earlier_calls else _mark(exchanges[:-1], ())
        after = _mark(exchanges, calls if awaits_tool else ())
        return cls(seconds, len(exchanges), len(earlier_calls), excerpt.trace, before, after)


def _mark(exchanges: Sequence[Exchange], open_calls: Sequence[object]) -> str:
    """Earlier turns count by their words alone, since a history may leave out their calls."""
    *earlier, last = exchanges
    return digest([(each.said, each.replies[-1:]) for each in earlier], last.said, open_calls or last.replies[-1:])


def first_traces(histories: Iterable[History]) -> Iterator[tuple[str, str]]:
    """Each trace that goes on from another, with the first trace of its chat.

    Of several chats that are the same so far, it goes on from the latest. No chat is gone on from twice.
    """
    chats: dict[str, str] = {}
    waiting = defaultdict[str, dict[str, None]](dict)
    for step in histories:
        candidates = waiting.get(step.before, {})
        if step.trace in chats:
            candidates.pop(chats[step.trace], None)
        else:
            chats[step.trace] = candidates.popitem()[0] if candidates else step.trace
        if not candidates:
            waiting.pop(step.before, None)
        waiting[step.after][chats[step.trace]] = None
    return ((trace, first) for trace, first in chats.items() if trace != first)
