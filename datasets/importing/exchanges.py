"""Puts a chat together from the steps of its traces, each of which may repeat some or all of the chat so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core.errors import InputError
from ..own.messages import Message, Placed, with_tool_use_marked
from ..own.parts import ToolCall
from ..own.times import day_first_readings, read_time
from .messages import calls_in
from .steps import Kind


@dataclass
class Exchange:
    """A customer's message, and all that followed it."""

    said: str | None
    """None for what stands before a step's first message of the customer's."""
    replies: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)


class Excerpt(NamedTuple):
    """The part of a chat that one step shows."""

    where: str
    kind: Kind
    trace: str
    time: str
    exchanges: list[Exchange]
    """The first has no `said`."""
    fields: dict[str, str]


class Unrelated(Exception):
    """A step has a customer's words that do not go on from the chat, as a call with a prompt of its own has."""


def exchanges_in(where: str, messages: Iterable[Any]) -> list[Exchange]:
    exchanges = [Exchange(None)]
    for given in messages:
        wordless = {} if Message.holds("text", given) else {"content": ""}
        message = Placed.of(f"{where}: ", Message.of(where, with_tool_use_marked(given | wordless)))
        if message.role not in ("system", "tool"):
            if message.speaker == "seeker":
                exchanges.append(Exchange(message.text))
            elif message.text:
                exchanges[-1].replies.append(message.text)
        exchanges[-1].calls += calls_in(given)
    return exchanges


def chat_messages(excerpts: Sequence[Excerpt], *, sends_history: bool) -> list[dict[str, Any]]:
    """The messages of the chat, in OpenAI's layout. Raises `Unrelated`.

    With `sends_history`, its steps are known to repeat the chat so far, even if it has only one turn.
    """
    messages: list[dict[str, Any]] = []
    for exchange in _joined(_in_order(_most_direct(excerpts)), sends_history):
        if exchange.said is not None:
            messages.append({"role": "user", "content": exchange.said})
        if exchange.calls:
            messages.append({"role": "assistant", "content": "", "tool_calls": [c._asdict() for c in exchange.calls]})
        messages += [{"role": "assistant", "content": reply} for reply in exchange.replies]
    return messages


def _most_direct(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """A trace's calls of tools and of the model. Only if those lack the customer's words, the whole trace's."""
    best: dict[str, Kind] = {}
    for excerpt in excerpts:
        if len(excerpt.exchanges) > 1:
            best[excerpt.trace] = min(excerpt.kind, best.get(excerpt.trace, excerpt.kind))
    chosen = [
        each for each in excerpts if each.kind in (Kind.TOOL, best.get(each.trace, min(each.kind, Kind.WHOLE_TRACE)))
    ]
    return sorted(chosen, key=lambda excerpt: excerpt.kind is Kind.TOOL)


def _in_order(excerpts: list[Excerpt]) -> list[Excerpt]:
    """By their times or, if one has none, by how much of the chat they show."""
    if len(excerpts) < 2 or not all(excerpt.time for excerpt in excerpts):
        return sorted(excerpts, key=lambda excerpt: len(excerpt.exchanges))
    readings = day_first_readings(excerpt.time for excerpt in excerpts)
    first, *others = (sorted(excerpts, key=lambda excerpt: _moment(excerpt, reading)) for reading in readings)
    if any(other != first for other in others):
        raise InputError(f"{first[0].where}: the order depends on whether the day or the month comes first.")
    return first


def _moment(excerpt: Excerpt, day_first: bool) -> tuple[Any, ...]:
    try:
        return read_time(excerpt.time, day_first).seconds, excerpt.kind is Kind.TOOL, len(excerpt.exchanges)
    except (ValueError, OverflowError):
        raise InputError(f"{excerpt.where}: '{excerpt.time[:40]}' is no time.") from None


def _joined(excerpts: Sequence[Excerpt], sends_history: bool) -> list[Exchange]:
    chat, traces = [Exchange(None)], set[str]()
    sends_history |= any(len(excerpt.exchanges) > 2 for excerpt in excerpts)
    for excerpt in excerpts:
        opening, *exchanges = excerpt.exchanges
        if not exchanges:  # a tool's call, or the model's answer to its result
            if len(chat) > 1:
                _add(chat[-1], Exchange(None, [*chat[-1].replies, *opening.replies], opening.calls))
            continue
        is_new_trace = excerpt.trace not in traces
        if len(chat) == 1:
            chat[0], start = opening, 1
        elif is_new_trace and not sends_history and not _goes_on(exchanges[0], chat[-1]):
            start = len(chat)
        else:
            start = _overlap(chat, exchanges)
        for place, exchange in enumerate(exchanges, start):
            if place == len(chat):
                chat.append(Exchange(exchange.said))
            _add(chat[place], exchange)
        traces.add(excerpt.trace)
    return chat


def _goes_on(later: Exchange, earlier: Exchange) -> bool:
    """Whether `later` has all of `earlier`, as the model's call after a tool's result has, and so is no new turn."""
    has_replies = later.replies[: len(earlier.replies)] == earlier.replies
    return later.said == earlier.said and has_replies and all(call in later.calls for call in earlier.calls)


def _overlap(chat: Sequence[Exchange], exchanges: Sequence[Exchange]) -> int:
    """The first place from which the chat's end is the start of `exchanges`."""
    said = [exchange.said for exchange in exchanges]
    for start in range(max(len(chat) - len(said), 1), len(chat)):
        if [exchange.said for exchange in chat[start:]] == said[: len(chat) - start]:
            return start
    raise Unrelated


def _add(exchange: Exchange, later: Exchange) -> None:
    """A later step knows better what the customer was told."""
    exchange.replies = later.replies or exchange.replies
    for call in later.calls:
        if call not in exchange.calls:
            exchange.calls.append(call)
