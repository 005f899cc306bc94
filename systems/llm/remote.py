"""What remote back ends share: concurrency, the one layer of retries, and timing."""

import random
import sys
import threading
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from ...datasets.errors import InputError, Stopped
from . import prompt_length
from .base import SHORTEST_REPLY, Backend, Failure, Limits, Reply, Request
from .budget import Budget
from .faults import CallError, Cause

FIRST_WAIT = 1.0
_LONGEST_WAIT = 60.0
_FAILURES_IN_A_ROW = 32


class Remote(Backend):
    def __init__(self, name: str, limits: Limits) -> None:
        self._name, self._limits = name, limits
        self._answered = False
        self._failures = 0
        self._fatal: Exception | None = None
        self._takes_system = True
        self._longest_reply = sys.maxsize

    @abstractmethod
    def connect(self) -> None:
        """Make the client, with its own retries off. Called before the first request."""

    @abstractmethod
    def attempt(self, request: Request) -> Reply:
        """One try. Raises `CallError`."""

    @abstractmethod
    def secrets(self) -> Sequence[str | None]:
        """Strings to take out of messages, since services echo keys back."""

    def complete(self, requests: Sequence[Request], budget: Budget) -> Iterator[tuple[int, Reply | Failure]]:
        """The first call goes alone, so that bad credentials or an unknown model cost one request.

        A reply to a prompt that the server has cut is never yielded, and stops this run only.
        """
        if not self._answered and not self._fatal:
            self.connect()
        width = min(self._limits.concurrency, len(requests))
        timing = "one at a time" if width == 1 else f"up to {self._limits.concurrency} concurrent"
        waiting = deque(enumerate(requests))
        flying: dict[Future[Reply | Failure], tuple[int, int]] = {}
        arrived: list[tuple[int, Reply | Failure]] = []
        cut: Stopped | None = None
        stop = threading.Event()
        pool = ThreadPoolExecutor(width)
        try:
            while True:
                while waiting and not (self._fatal or cut) and len(flying) < (width if self._answered else 1):
                    index, request = waiting[0]
                    reserved = request.estimated_tokens + request.max_tokens
                    if not budget.reserve(reserved):
                        break
                    waiting.popleft()
                    flying[pool.submit(self._call, request, stop)] = index, reserved
                yield from arrived  # after their places are filled, so that storing them holds up no call
                arrived.clear()
                if not flying:
                    break
                for future in wait(flying, return_when=FIRST_COMPLETED).done:
                    (index, reserved), outcome = flying.pop(future), future.result()
                    self._observe(outcome)
                    budget.settle(reserved, outcome.tokens_in + outcome.tokens_out if isinstance(outcome, Reply) else 0)
                    if isinstance(outcome, Reply) and prompt_length.was_cut(requests[index], outcome):
                        why = prompt_length.explain(requests[index], outcome)
                        cut = Stopped(f"{self._name} at {self.identity}: {why}")
                        continue
                    arrived.append((index, outcome._replace(timing=timing) if isinstance(outcome, Reply) else outcome))
        finally:
            stop.set()
            pool.shutdown(wait=False)
        if error := self._fatal or cut:
            raise error
        if waiting:
            raise budget.exhausted()

    def _observe(self, outcome: Reply | Failure) -> None:
        self._answered = True
        self._failures = self._failures + 1 if isinstance(outcome, Failure) else 0
        if isinstance(outcome, Failure) and self._failures >= _FAILURES_IN_A_ROW and not self._fatal:
            self._fatal = Stopped(
                f"{self._failures} calls in a row got no reply ({outcome.cause}). Run it again once the service is up."
            )

    def _call(self, request: Request, stop: threading.Event) -> Reply | Failure:
        for retries_used in range(self._limits.retries + 1):
            try:
                return self._adapted_attempt(request)
            except CallError as error:
                cause = self._redacted(f"{self._name} at {self.identity}: {error}")
                if error.cause is Cause.PROMPT_TOO_LONG:
                    return Failure(f"{cause}. {error.remedy.rstrip('.')}")
                if not error.transient:
                    self._fatal = InputError(f"{cause}. {error.remedy}")
                if not error.transient or retries_used == self._limits.retries:
                    break
                if stop.wait(_pause(retries_used, error.retry_after)):
                    break
        return Failure(cause)

    def _adapted_attempt(self, request: Request) -> Reply:
        """One attempt, made again in another form for as long as the service's error tells what it would take."""
        while True:
            if not self._takes_system:
                request = request.without_system()
            if request.flexible and request.max_tokens > self._longest_reply:
                request = request._replace(max_tokens=self._longest_reply)
            started = time.perf_counter()
            try:
                reply = self.attempt(request)
            except CallError as error:
                if error.cause is Cause.REFUSED:
                    reply = Reply("", False, 0, 0, refused=True)
                elif error.cause is Cause.OUT_OF_TOKENS:
                    reply = Reply("", True, prompt_length.estimate(request), request.max_tokens)
                else:
                    request = self._adapted(request, error)
                    continue
            return reply._replace(seconds=time.perf_counter() - started)

    def _adapted(self, request: Request, error: CallError) -> Request:
        """The request in a form that avoids `error`, which is raised again if there is none."""
        if error.cause is Cause.NO_SYSTEM_ROLE and request.messages[0].role == "system":
            self._takes_system = False
            return request
        too_long = error.cause in (Cause.PROMPT_TOO_LONG, Cause.REPLY_TOO_LONG)
        if not (too_long and request.flexible and request.max_tokens > SHORTEST_REPLY):
            raise error
        shorter = request._replace(max_tokens=request.max_tokens // 2)
        if error.cause is Cause.REPLY_TOO_LONG:
            self._longest_reply = shorter.max_tokens
        return shorter

    def _redacted(self, message: str) -> str:
        for secret in filter(None, self.secrets()):
            message = message.replace(secret, "[key]")
        return " ".join(message.split())[:500].rstrip(".")


def _pause(retries_used: int, retry_after: str | None) -> float:
    """As long as the service asks, or else doubling, with jitter."""
    asked = float(retry_after) if retry_after and retry_after.replace(".", "", 1).isdecimal() else 0.0
    return float(min(max(asked, FIRST_WAIT * 2**retries_used * random.uniform(0.5, 1)), _LONGEST_WAIT))
