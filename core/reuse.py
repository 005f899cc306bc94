"""Keeps count of what a run takes from earlier commands, so that old results cannot pass for new."""

from datetime import UTC, datetime

from pydantic import BaseModel

REPLIES, STAGES, PREDICTIONS = "replies", "stages", "predictions"
SERVICE_REPLIES = "service-replies"


def now() -> str:
    """The time in UTC and ISO 8601, so that times sort as text."""
    return datetime.now(UTC).isoformat()


class Reuse(BaseModel):
    """How many things of one kind were reused, and when the oldest was made."""

    count: int
    since: str


class ReuseLog:
    def __init__(self, started: str = "") -> None:
        """What was made at or after `started` is the command's own work, and is not logged."""
        self._started = started
        self._made: dict[str, dict[str, str]] = {}

    def add(self, kind: str, key: str, made: str) -> None:
        if made < self._started:
            self._made.setdefault(kind, {})[key] = made

    def clear(self) -> None:
        self._made.clear()

    def totals(self) -> dict[str, Reuse]:
        """What was reused, by kind."""
        return {kind: Reuse(count=len(times), since=min(times.values())) for kind, times in self._made.items()}
