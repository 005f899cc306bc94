"""Runs many scripts side by side, so that their LLM calls go out together.

A script is a generator. It yields an `Ask`, is sent what was read from the reply, and returns its result.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from ...core.errors import Unanswered
from ...datasets.reasoning import without_reasoning
from ..base import Context, Usage
from ..progress import Progress
from .messages import Failure, Reply
from .service import Call

T = TypeVar("T")


class Ask(NamedTuple):
    agent: str
    call: Call
    read: Callable[[Reply], Any]
    """Reads the reply, or gives None if it cannot. A truncated or refused reply is not read at all."""
    reads_truncated: bool = False
    """Whether a truncated reply is read after all, since its start is of use."""


Script = Generator[Ask, Any, T]
Complete = Callable[[Sequence[Call], Progress, str], Sequence[Reply | Failure]]
"""Answers calls, as `Service.complete` does."""


class Exchange(NamedTuple):
    agent: str
    reply: Reply
    readable: bool


@dataclass
class Outcome(Generic[T]):
    result: T = field(init=False)
    exchanges: list[Exchange] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        """The first token is that of the last call, counted from the start of the first."""
        replies = [exchange.reply for exchange in self.exchanges]
        last = replies[-1].first_token if replies else None
        return Usage(
            seconds=sum(reply.seconds for reply in replies),
            calls=len(replies),
            tokens_in=sum(reply.tokens_in for reply in replies),
            tokens_out=sum(reply.tokens_out for reply in replies),
            bad_replies=sum(not exchange.readable for exchange in self.exchanges),
            timing=sorted({reply.timing for reply in replies}),
            truncated=sum(exchange.reply.truncated and not exchange.readable for exchange in self.exchanges),
            refused=sum(reply.refused for reply in replies),
            unconstrained=sum(reply.unconstrained for reply in replies),
            first_token=sum(reply.seconds for reply in replies[:-1]) + last if last else 0.0,
        )

    @property
    def replies(self) -> list[dict[str, Any]]:
        return [{"agent": agent, "readable": readable, **reply._asdict()} for agent, reply, readable in self.exchanges]


def run_scripts(scripts: Sequence[Script[T]], complete: Complete, context: Context) -> list[Outcome[T]]:
    """Each script's outcome. If the service fails one, the others finish and are cached, and `Unanswered` is raised."""
    outcomes: list[Outcome[T]] = [Outcome() for _ in scripts]
    to_send: dict[int, Any] = dict.fromkeys(range(len(scripts)))
    failures: list[Failure] = []
    while to_send:
        asks = {}
        for place, value in to_send.items():
            try:
                asks[place] = scripts[place].send(value)
            except StopIteration as finished:
                outcomes[place].result = finished.value
        if not asks:
            break
        what = ", ".join(dict.fromkeys(ask.agent for ask in asks.values()))
        with context.stopwatch(what):
            replies = complete([ask.call for ask in asks.values()], context.progress, what)
        to_send = {}
        for (place, ask), reply in zip(asks.items(), replies, strict=True):
            if isinstance(reply, Failure):
                failures.append(reply)
            else:
                if without_reasoning(reply.text).open_mark:  # not every server says that it cut the reasoning off
                    reply = reply._replace(truncated=True)
                is_lost = reply.refused or (reply.truncated and not ask.reads_truncated)
                to_send[place] = None if is_lost else ask.read(reply)
                outcomes[place].exchanges.append(Exchange(ask.agent, reply, to_send[place] is not None))
    if failures:
        raise Unanswered(len(failures), failures[0].cause)
    return outcomes
