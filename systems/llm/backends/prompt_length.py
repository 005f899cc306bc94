"""Tells when a server has read only part of a prompt. Ollama cuts one to its context window, and gives no error.

The proof is a probe: the same prompt with a few more words in its oldest message, which is the first to be dropped. If
the server's count of tokens does not grow by those words, it does not read the whole prompt.
"""

import sys
import threading
from collections.abc import Callable

from ..messages import PROBE_REPLY_TOKENS, Reply, Request
from .errors import CallError, Cause

FILLER = " the"
"""A word that is one token in every tokeniser."""
FEW_WORDS = 16
_TOKENS_PER_MESSAGE = 16
"""More than a chat template puts around a message."""
_FITS_ANY_WINDOW = 256, 2048
"""The tokens and bytes that every context window holds. A prompt within both is not probed."""


class CutDetector:
    """Probes one model, and remembers how much it has been seen to read, so that few prompts need a probe."""

    def __init__(self, send_once: Callable[[Request], Reply]) -> None:
        """`send_once` makes a call without retries, for the probes that only save later ones."""
        self._send_once = send_once
        self._tokens, self._bytes = _FITS_ANY_WINDOW
        self._too_many = sys.maxsize
        """The fewest tokens that were seen not to fit."""
        self._refuses_long_prompts = False
        self._lock = threading.Lock()

    def was_cut(self, request: Request, reply: Reply, send: Callable[[Request], Reply]) -> bool:
        """Whether `reply` answers only a part of `request`. Raises `CallError` if a probe gets no reply."""
        read = reply.tokens_in
        if not request.check_length or not read or reply.refused:
            return False
        with self._lock:
            if self._is_known_to_fit(request, read):
                return False
            if not self._has_room(request, read, FEW_WORDS, send):
                return True
            # A longer probe shows room for the prompts that follow.
            words = min(max(read, 2 * _largest_droppable(request)), (self._too_many - read) // 2)
            if words > 2 * FEW_WORDS and not self._refuses_long_prompts:
                try:
                    has_room = self._has_room(request, read, words, self._send_once)
                except CallError:
                    has_room = False
                if not has_room:
                    self._too_many = read + words
            return False

    def _is_known_to_fit(self, request: Request, read: int) -> bool:
        """A server cuts tokens until the window is full, or drops a message only if there is no room for it."""
        leaves_room = read + _largest_droppable(request) < self._tokens
        return self._refuses_long_prompts or (leaves_room and _size(request) <= self._bytes)

    def _has_room(self, request: Request, read: int, words: int, send: Callable[[Request], Reply]) -> bool:
        """Whether the server reads `words` more than the prompt, of which it has counted `read` tokens."""
        try:
            counted = _count(_padded(request, words), send)
        except CallError as error:
            if error.cause is not Cause.PROMPT_TOO_LONG:
                raise
            self._refuses_long_prompts = True
            return True
        if not words / 2 <= counted - read <= 2 * words:
            return False
        self._tokens = max(self._tokens, counted)
        self._bytes = max(self._bytes, _size(request) + words)
        return True


def explain(reply: Reply) -> str:
    """The cause and the remedies, for a reply whose prompt was cut."""
    return (
        f"the server read {reply.tokens_in:,} tokens of a prompt, and its count did not follow when the prompt was "
        "made longer. So it has cut the prompt to its context window, and that reply is not kept. Raise the server's "
        "context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower the exemplars. If the server only leaves cached "
        "tokens out of its count, go on with --set check_prompt_length=false."
    )


def _count(probe: Request, send: Callable[[Request], Reply]) -> int:
    """The prompt's tokens. A short reply is enough, except for a reasoning model that fails for want of room."""
    try:
        counted = send(probe._replace(max_tokens=PROBE_REPLY_TOKENS, flexible=False)).tokens_in
    except CallError as error:
        if error.transient or error.cause is Cause.PROMPT_TOO_LONG:
            raise
        counted = 0
    if counted := counted or send(probe).tokens_in:
        return counted
    raise CallError("the server gave no count of tokens for a probe of the prompt's length")


def _padded(request: Request, words: int) -> Request:
    messages = list(request.messages)
    oldest = next((place for place, message in enumerate(messages) if message.role != "system"), 0)
    messages[oldest] = messages[oldest]._replace(content=messages[oldest].content + FILLER * words)
    return request._replace(messages=tuple(messages), stream=False)


def _largest_droppable(request: Request) -> int:
    """The most tokens that an earlier message can have. No token is shorter than a byte."""
    sizes = [_bytes(text) + _TOKENS_PER_MESSAGE for role, text in request.messages[:-1] if role != "system"]
    return max(sizes, default=0)


def _size(request: Request) -> int:
    return sum(_bytes(message.content) for message in request.messages)


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
