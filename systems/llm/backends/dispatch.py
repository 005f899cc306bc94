"""Sends requests to a back end that makes one call at a time: concurrency, and the one layer of retries."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from ....datasets.common.errors import InputError, Stopped
from .. import prompt_length
from ..budget import Budget
from ..messages import Failure, Limits, Reply, Request
from .adapter import Adapter
from .base import Backend
from .errors import CallError, Cause
from .retrying import FAILURES_IN_A_ROW, retrying


class Dispatcher:
    def __init__(self, name: str, backend: Backend, limits: Limits, *, gives_up: bool = True) -> None:
        """`name` is what messages call the model. With `gives_up`, many failures in a row end all its calls."""
        self._gives_up = gives_up
        self._backend, self._name, self._limits = backend, name, limits
        self._answered = False
        self._failures = 0
        self._fatal: Exception | None = None
        self._adapter = Adapter(backend)

    @property
    def _who(self) -> str:
        return f"{self._name} at {self._backend.identity}" if self._backend.identity else self._name

    def complete(self, requests: Sequence[Request], budget: Budget) -> Iterator[tuple[int, Reply | Failure]]:
        """The first call goes alone, so that bad credentials or an unknown model cost one request.

        A reply to a prompt that the server has cut is never yielded, and stops this run only.
        """
        if not self._answered and not self._fatal:
            self._backend.connect()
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
                        cut = Stopped(f"{self._who}: {why}")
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
        is_down = self._failures >= FAILURES_IN_A_ROW and self._gives_up
        if isinstance(outcome, Failure) and is_down and not self._fatal:
            self._fatal = Stopped(
                f"{self._failures} calls in a row got no reply ({outcome.cause}). Run it again once the service is up."
            )

    def _call(self, request: Request, stop: threading.Event) -> Reply | Failure:
        """One call with its retries. Setting `stop` ends a wait between them."""
        try:
            return retrying(self._limits.retries, stop)(self._adapter.attempt, request)
        except CallError as error:
            cause = self._redacted(f"{self._who}: {error}")
            if error.cause is Cause.PROMPT_TOO_LONG:
                return Failure(f"{cause}. {error.remedy.rstrip('.')}")
            if not error.transient:
                self._fatal = InputError(f"{cause}. {error.remedy}")
            return Failure(cause)
        except Exception as error:  # the calls that are under way still finish, and their replies are kept
            self._fatal = _unexpected(error, self._redacted(f"{self._who}: {type(error).__name__}: {error}"))
            return Failure(str(self._fatal))

    def _redacted(self, message: str) -> str:
        for secret in filter(None, self._backend.secrets()):
            message = message.replace(secret, "[key]")
        return " ".join(message.split())[:500].rstrip(".")


def _unexpected(error: Exception, message: str) -> Exception:
    """The error to stop with. It keeps the traceback, but not the original message, which may hold a key."""
    return error if isinstance(error, InputError) else RuntimeError(message).with_traceback(error.__traceback__)
