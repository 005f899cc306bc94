"""The one layer of retries, for LLMs and other services."""

import random
import threading

import tenacity

from .errors import CallError

FIRST_WAIT = 1.0
_LONGEST_WAIT = 60.0
FAILURES_IN_A_ROW = 32
"""After this many calls without a reply, a service is taken to be down."""


def retrying(retries: int, stop: threading.Event) -> tenacity.Retrying:
    """Calls a function again after each `CallError` that may pass. Setting `stop` ends a wait between two tries."""

    def sleep(seconds: float) -> None:
        if stop.wait(seconds):
            raise CallError("the command was stopped")

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, CallError) and error.transient),
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=_pause,
        sleep=sleep,
        reraise=True,
    )


def _pause(state: tenacity.RetryCallState) -> float:
    """The seconds before the next attempt: as many as the service asks, or else doubling, with jitter."""
    retry_after = str(getattr(state.outcome and state.outcome.exception(), "retry_after", None))
    asked = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else 0.0
    doubling = FIRST_WAIT * 2 ** (state.attempt_number - 1) * random.uniform(0.5, 1)
    return float(min(max(asked, doubling), _LONGEST_WAIT))
