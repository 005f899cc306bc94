"""A limit on the calls and tokens of one command. Cached replies are free."""

from ...core.errors import Stopped


class Budget:
    """A call reserves the most that it should use, so that calls in flight cannot overrun the limit.

    So `--max-tokens` must leave room for one prompt with its longest reply.
    """

    def __init__(self, max_calls: int | None, max_tokens: int | None) -> None:
        self._max_calls, self._max_tokens = max_calls, max_tokens
        self._calls = self._tokens = self._wanted = 0

    @property
    def spent(self) -> tuple[int, int]:
        """The calls and the tokens so far."""
        return self._calls, self._tokens

    def reserve(self, tokens: int) -> bool:
        if self._calls == self._max_calls or (self._max_tokens and self._tokens + tokens > self._max_tokens):
            self._wanted = tokens
            return False
        self._calls += 1
        self._tokens += tokens
        return True

    def settle(self, reserved: int, used: int) -> None:
        self._tokens += used - reserved

    def exhausted(self) -> Stopped:
        limit = (
            f"--max-calls {self._max_calls}" if self._calls == self._max_calls else f"--max-tokens {self._max_tokens}"
        )
        return Stopped(
            f"The next call, of up to {self._wanted:,} tokens, would pass {limit} "
            f"({self._calls} calls and {self._tokens:,} tokens are used). "
            "Replies so far are kept: run it again to go on."
        )
