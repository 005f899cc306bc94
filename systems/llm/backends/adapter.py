"""Puts a request in a form that the service takes, and learns that form from the service's errors."""

import sys
import time

from ....core.characters import whole_characters
from ....datasets.reasoning import without_reasoning
from ..messages import SHORTEST_REPLY, Reply, Request
from .base import Backend
from .errors import CallError, Cause
from .schemas import follows, forms

_ROUNDING = 0.001
"""A probability that is summed from rounded logarithms may pass 1 by this much."""


class Adapter:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._takes_system = backend.has_system_role
        self._takes_temperature = True
        self._takes_options = backend.gives_probabilities != "never"
        self._thinks = False
        """Whether the model has shown that it needs room to think, beyond a request's `answer_tokens`."""
        self._longest_reply = sys.maxsize
        self._schema_forms: dict[str, str | None] = {}
        """For each schema, the form in which the service has taken it."""

    def attempt(self, request: Request) -> Reply:
        """One timed attempt. A short answer gets a short limit, until that cuts off the model's thinking."""
        limit = request.answer_tokens
        if limit is None or limit >= request.max_tokens or self._thinks:
            return self._attempt(request)
        try:
            reply = self._attempt(request._replace(max_tokens=limit, flexible=False))
            if not _was_spent_on_thinking(reply, limit):
                return reply
        except CallError as error:
            if not error.is_about(r"max\w*tokens"):
                raise
        self._thinks = True
        return self._attempt(request)

    def _attempt(self, request: Request) -> Reply:
        """Make the call, and again in another form for as long as the error tells what the service would take."""
        schema = request.schema
        form = self._schema_forms.get(schema, schema) if schema and self._backend.takes_schema else None
        sent = request._replace(schema=form)
        while True:
            sent = self._in_known_form(sent)
            started = time.perf_counter()
            try:
                reply = _checked(self._backend.call(sent), sent)
                break
            except CallError as error:
                if error.cause in (Cause.REFUSED, Cause.OUT_OF_TOKENS):
                    reply = Reply("", error.cause is Cause.OUT_OF_TOKENS, refused=error.cause is Cause.REFUSED)
                    break
                if sent.schema and error.is_bad_tool_use:  # it depends on the prompt, so nothing is learned from it
                    sent = sent._replace(schema=None)
                else:
                    sent = self._avoiding(sent, error, schema)
                    form = sent.schema
        seconds = time.perf_counter() - started
        reply = reply._replace(seconds=seconds, default_temperature=sent.temperature != request.temperature)
        if not schema:
            return reply
        self._schema_forms[schema] = form  # only a reply shows that the schema was the trouble
        is_whole = not (reply.truncated or reply.refused)
        return reply._replace(unconstrained=not sent.schema or (is_whole and not follows(reply.text, schema)))

    def _in_known_form(self, request: Request) -> Request:
        if not self._takes_system:
            request = request.without_system()
        if not self._takes_temperature:
            request = request._replace(temperature=None)
        if not self._takes_options:
            request = request._replace(options=())
        if request.flexible and request.max_tokens > self._longest_reply:
            request = request._replace(max_tokens=self._longest_reply)
        return request

    def _avoiding(self, request: Request, error: CallError, schema: str | None) -> Request:
        """The request in a form that avoids `error`, which is raised again if there is none. `schema` is as asked."""
        if error.cause is Cause.NO_SYSTEM_ROLE and request.messages[0].role == "system":
            self._takes_system = False
            return request
        if request.temperature is not None and error.refuses_temperature:
            self._takes_temperature = False
            return request
        if request.options and error.is_about_probabilities:
            self._takes_options = False
            return request
        if schema and request.schema and error.may_be_about_schema:
            return request._replace(schema=forms(schema)[forms(schema).index(request.schema) + 1])
        too_long = error.cause in (Cause.PROMPT_TOO_LONG, Cause.REPLY_TOO_LONG)
        if not (too_long and request.flexible and request.max_tokens > SHORTEST_REPLY):
            raise error
        shorter = request._replace(max_tokens=request.max_tokens // 2)
        if error.cause is Cause.REPLY_TOO_LONG:
            self._longest_reply = shorter.max_tokens
        return shorter


def _was_spent_on_thinking(reply: Reply, limit: int) -> bool:
    """No token is shorter than a character, so a cut-off reply with fewer has spent its tokens where we cannot see."""
    answer = without_reasoning(reply.text)
    return bool(answer.open_mark) or (reply.truncated and (answer.had_reasoning or len(answer.text) < limit))


def _checked(answer: object, request: Request) -> Reply:
    """A back end's answer as a `Reply`, whose text can be stored and put into another prompt."""
    reply = Reply(answer) if isinstance(answer, str) else answer
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        raise TypeError(f"call() must return a text, or a Reply with one, not {answer!r:.60}")
    reply = reply._replace(text=whole_characters(reply.text))
    if reply.probabilities is None:
        return reply
    are_in_range = (0 <= p <= 1 + _ROUNDING for p in reply.probabilities)
    if len(reply.probabilities) != len(request.options) or not all(are_in_range):
        raise TypeError(f"call() must give a probability for each option, not {reply.probabilities!r:.60}")
    return reply._replace(probabilities=tuple(map(float, reply.probabilities)))
