"""Sends requests to a back end that makes one call at a time: concurrency, and the one layer of retries."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ....core.errors import InputError, Stopped
from ....core.secrecy.hiding import secrets_in, without_secrets
from ....core.secrecy.redaction import redacted
from ..budget import Budget
from ..messages import PROBE_REPLY_TOKENS, Failure, Limits, Message, Reply, Request, estimate_tokens
from . import prompt_length
from .adapter import Adapter
from .base import Backend
from .errors import CallError, Cause
from .retrying import FAILURES_IN_A_ROW, retrying

T = TypeVar("T")

GREETING = Message("user", "Reply with OK.")
_ROOM_TO_THINK = 4096
_LONGEST_ERROR = 500


class _CutPrompt(Stopped):
    """The server has cut a prompt. That stops one run, since others on the same model may have shorter prompts."""


class Undescribed(Stopped):
    """The probe for the model's version got no reply. A gateway or a mock may still answer the prompts it expects."""


class Dispatcher:
    def __init__(self, name: str, backend: Backend, limits: Limits, *, gives_up: bool = True) -> None:
        """`name` is what messages call the model. With `gives_up`, many failures in a row end all its calls."""
        self._gives_up = gives_up
        self._backend, self._name, self._limits = backend, name, limits
        self._connected = self._answered = False
        self._failures = 0
        self._fatal: Exception | None = None
        self._adapter = Adapter(backend)
        self._cuts = prompt_length.CutDetector(self._adapter.attempt)

    @property
    def _address(self) -> str:
        """A back end may have found it in the environment."""
        identity = self._backend.identity
        return self._backend.address or (identity if identity.startswith(("http://", "https://")) else "")

    @property
    def who(self) -> str:
        return f"{self._name} at {without_secrets(self._address)}" if self._address else self._name

    def describe(self, fields: str | None) -> Mapping[str, str]:
        """What the service says of its model, when it is asked with these `request_fields`. Raises if it is silent."""
        probe = Request((GREETING,), PROBE_REPLY_TOKENS, None, 0, fields=fields)
        self._connect(probe)
        retried = retrying(self._limits.retries, threading.Event())
        facts = self._guarded(partial(retried, self._describe, probe), probe)
        if isinstance(facts, Failure):
            raise self._fatal or Undescribed(
                f"A probe for the model's version got no reply ({facts.cause}). Run it again once the service is up."
            )
        return facts

    def complete(self, requests: Sequence[Request], budget: Budget) -> Iterator[tuple[int, Reply | Failure]]:
        """The first call goes alone, so that bad credentials or an unknown model cost one request.

        A reply to a prompt that the server has cut is never yielded, and stops this run only.
        """
        self._connect(requests[0])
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
                    index, reserved = flying.pop(future)
                    try:
                        outcome = future.result()
                    except _CutPrompt as error:
                        cut = error
                        continue
                    self._observe(outcome)
                    budget.settle(reserved, outcome.tokens_in + outcome.tokens_out if isinstance(outcome, Reply) else 0)
                    arrived.append((index, outcome._replace(timing=timing) if isinstance(outcome, Reply) else outcome))
        finally:
            stop.set()
            pool.shutdown(wait=False)
        if reason := self._fatal or cut:
            raise reason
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

    def _connect(self, request: Request) -> None:
        """Connect, once. Raises the error that has ended this model's calls, if there is one."""
        if self._fatal:
            raise self._fatal
        if not self._connected and (failure := self._guarded(self._backend.connect, request)):
            raise self._fatal or Stopped(f"{failure.cause}. Run it again once the service is up.")
        self._connected = True

    def _describe(self, probe: Request) -> Mapping[str, str]:
        try:
            facts = self._backend.describe(probe)
        except CallError as error:
            if error.status != 400:
                raise
            facts = self._describe_with_room(probe)
        return {str(name): str(value) for name, value in facts.items()}

    def _describe_with_room(self, probe: Request) -> Mapping[str, str]:
        """A reasoning model refuses a short reply. If the cause of a refusal is another, a real call will show it."""
        try:
            return self._backend.describe(probe._replace(max_tokens=_ROOM_TO_THINK))
        except CallError as error:
            if error.status != 400:
                raise
            cause = self._printable(str(error), probe)
            raise Undescribed(f"{self.who} refused a probe for the model's version ({cause}).") from None

    def _call(self, request: Request, stop: threading.Event) -> Reply | Failure:
        """One call with its retries and probes. Setting `stop` ends a wait between them."""

        def send(asked: Request) -> Reply:
            return retrying(self._limits.retries, stop)(self._adapter.attempt, asked)

        def checked() -> Reply:
            reply = send(request)
            if self._backend.may_cut_prompts and self._cuts.was_cut(request, reply, send):
                raise _CutPrompt(f"{self.who}: {prompt_length.explain(reply)}")
            return _with_token_counts(reply, request)

        return self._guarded(checked, request)

    def _guarded(self, work: Callable[[], T], request: Request) -> T | Failure:
        """An error of the back end becomes a `Failure` without secrets. One that will not pass ends all its calls."""
        try:
            return work()
        except (_CutPrompt, Undescribed):
            raise
        except CallError as error:
            cause = f"{self.who}: {self._printable(str(error), request)}"
            if error.cause is Cause.PROMPT_TOO_LONG:
                return Failure(f"{cause}. {error.remedy.rstrip('.')}")
            if not error.transient:
                self._fatal = InputError(f"{cause}. {error.remedy}")
            return Failure(cause)
        except InputError as error:
            self._fatal = InputError(f"{self._printable(str(error), request)}.")
        except Exception as error:  # the calls that are under way still finish, and their replies are kept
            message = f"{self.who}: {type(error).__name__}: {self._printable(str(error), request)}"
            self._fatal = RuntimeError(message).with_traceback(error.__traceback__)
        return Failure(str(self._fatal))

    def _printable(self, message: str, request: Request) -> str:
        secrets = secrets_in({"address": self._address, "request_fields": request.fields})
        with suppress(AttributeError):  # the keys may come with a client that `connect` has failed to make
            secrets += filter(None, self._backend.secrets())
        return " ".join(redacted(message, secrets).split())[:_LONGEST_ERROR].rstrip(".")


def _with_token_counts(reply: Reply, request: Request) -> Reply:
    """The reply, with token counts estimated where the service gave none. A prompt that it refuses costs nothing."""
    if (reply.tokens_in and (reply.tokens_out or not reply.text)) or (reply.refused and not reply.text):
        return reply
    written = request.max_tokens if reply.truncated else estimate_tokens(reply.text)
    return reply._replace(
        tokens_in=reply.tokens_in or request.estimated_tokens, tokens_out=reply.tokens_out or written, estimated=True
    )
