"""Puts a request in a form that the service takes, and learns that form from the service's errors."""

import sys
import time

from .. import prompt_length
from ..messages import SHORTEST_REPLY, Reply, Request, estimate_tokens
from .base import Backend
from .errors import CallError, Cause
from .schemas import follows


class Adapter:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._takes_system = backend.has_system_role
        self._takes_schema = backend.takes_schema
        self._takes_options = backend.gives_probabilities != "never"
        self._longest_reply = sys.maxsize

    def attempt(self, request: Request) -> Reply:
        """One timed attempt, made again in another form for as long as the error tells what the service would take."""
        sent = request
        while True:
            sent = self._in_known_form(sent)
            started = time.perf_counter()
            try:
                reply = _completed(self._backend.call(sent), sent)
            except CallError as error:
                if error.cause is Cause.REFUSED:
                    reply = Reply("", False, 0, 0, refused=True)
                elif error.cause is Cause.OUT_OF_TOKENS:
                    reply = Reply("", True, prompt_length.estimate(sent), sent.max_tokens)
                else:
                    sent = self._avoiding(sent, error)
                    continue
            reply = reply._replace(seconds=time.perf_counter() - started)
            if request.schema and not sent.schema:
                self._takes_schema = False  # only now is it known that the schema was the trouble
                return reply._replace(unconstrained=True)
            if request.schema and not (reply.truncated or reply.refused):
                return reply._replace(unconstrained=not follows(reply.text, request.schema))
            return reply

    def _in_known_form(self, request: Request) -> Request:
        if not self._takes_system:
            request = request.without_system()
        if not self._takes_schema:
            request = request._replace(schema=None)
        if not self._takes_options:
            request = request._replace(options=())
        if request.flexible and request.max_tokens > self._longest_reply:
            request = request._replace(max_tokens=self._longest_reply)
        return request

    def _avoiding(self, request: Request, error: CallError) -> Request:
        """The request in a form that avoids `error`, which is raised again if there is none."""
        if error.cause is Cause.NO_SYSTEM_ROLE and request.messages[0].role == "system":
            self._takes_system = False
            return request
        if request.options and error.is_about_probabilities:
            self._takes_options = False
            return request
        if request.schema and error.may_be_about_schema:
            return request._replace(schema=None)
        too_long = error.cause in (Cause.PROMPT_TOO_LONG, Cause.REPLY_TOO_LONG)
        if not (too_long and request.flexible and request.max_tokens > SHORTEST_REPLY):
            raise error
        shorter = request._replace(max_tokens=request.max_tokens // 2)
        if error.cause is Cause.REPLY_TOO_LONG:
            self._longest_reply = shorter.max_tokens
        return shorter


def _completed(answer: object, request: Request) -> Reply:
    """A back end's answer as a `Reply`, with the tokens estimated where it gives no count."""
    reply = Reply(answer) if isinstance(answer, str) else answer
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        raise TypeError(f"call() must return a text, or a Reply with one, not {answer!r:.60}")
    if reply.probabilities is not None:
        if len(reply.probabilities) != len(request.options) or not all(0 <= p <= 1.001 for p in reply.probabilities):
            raise TypeError(f"call() must give a probability for each option, not {reply.probabilities!r:.60}")
        reply = reply._replace(probabilities=tuple(map(float, reply.probabilities)))
    if reply.tokens_in and (reply.tokens_out or not reply.text):
        return reply
    return reply._replace(
        tokens_in=reply.tokens_in or prompt_length.estimate(request),
        tokens_out=reply.tokens_out or estimate_tokens(reply.text),
        estimated=True,
    )
