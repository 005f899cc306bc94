"""Asks for a short answer of a fixed form, and once more if it cannot be read."""

from collections.abc import Callable
from typing import TypeVar

from .messages import Message, Reply
from .scripts import Ask, Script
from .service import Call

T = TypeVar("T")


def ask_at_most_twice(agent: str, call: Call, read: Callable[[Reply], T | None], reminder: str) -> Script[T | None]:
    """The answer, or None if neither of two replies can be read.

    The second question ends with `reminder`. So it is not found in the cache, and a model that does not sample has a
    cause to answer differently. If the first reply was cut off, the second is not held to `answer_tokens`.

    Only the second call has the `typical` reply, so that a dry run counts both.
    """
    was_cut = False

    def read_if_whole(reply: Reply) -> T | None:
        nonlocal was_cut
        was_cut = reply.truncated
        return None if was_cut else read(reply)

    answer: T | None = yield Ask(agent, call._replace(typical=""), read_if_whole, reads_truncated=True)
    if answer is None:
        *earlier, question = call.request.messages
        request = call.request._replace(
            messages=(*earlier, Message(question.role, f"{question.content}\n{reminder}")),
            answer_tokens=None if was_cut else call.request.answer_tokens,
        )
        answer = yield Ask(agent, call._replace(request=request), read)
    return answer
